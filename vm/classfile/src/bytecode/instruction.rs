//! Instructions, with the families that differ only in type or encoding folded together.

use super::{LookupSwitch, TableSwitch};
use crate::BasicType;

/// A computational type (JVMS 2.11.1), in the order that the opcodes of a family follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// What a value of type `ty` is on the operand stack. `None` for `void`.
    #[inline]
    pub const fn of(ty: BasicType) -> Option<Self> {
        Some(match ty {
            BasicType::Void => return None,
            BasicType::Boolean | BasicType::Byte | BasicType::Char | BasicType::Short | BasicType::Int => Self::Int,
            BasicType::Long => Self::Long,
            BasicType::Float => Self::Float,
            BasicType::Double => Self::Double,
            BasicType::Reference => Self::Reference,
        })
    }

    #[inline]
    pub const fn basic_type(self) -> BasicType {
        match self {
            Self::Int => BasicType::Int,
            Self::Long => BasicType::Long,
            Self::Float => BasicType::Float,
            Self::Double => BasicType::Double,
            Self::Reference => BasicType::Reference,
        }
    }

    /// How many local variables or operand stack slots a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        self.basic_type().slots()
    }
}

/// A constant that the instruction itself holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Const {
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
}

impl Const {
    pub const fn kind(self) -> Kind {
        match self {
            Self::Null => Kind::Reference,
            Self::Int(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Float(_) => Kind::Float,
            Self::Double(_) => Kind::Double,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    /// The right operand of a shift is an `int`, whatever the left one is.
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// A three-way comparison. Those that end in `l` give -1 for NaN, and those in `g` give 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Lcmp,
    Fcmpl,
    Fcmpg,
    Dcmpl,
    Dcmpg,
}

impl CompareOp {
    /// The kind of both operands.
    pub const fn kind(self) -> Kind {
        match self {
            Self::Lcmp => Kind::Long,
            Self::Fcmpl | Self::Fcmpg => Kind::Float,
            Self::Dcmpl | Self::Dcmpg => Kind::Double,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    pub const fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Ge => Self::Lt,
            Self::Gt => Self::Le,
            Self::Le => Self::Gt,
        }
    }
}

/// An instruction that rearranges the top slots of the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StackOp {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl StackOp {
    /// How many slots it pops, and which of those it then pushes, numbered from the deepest.
    pub const fn shuffle(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }

    /// Does it to a stack with one element for each slot. `None` if the stack is too shallow.
    #[inline]
    pub fn apply<T: Copy>(self, stack: &mut Vec<T>) -> Option<()> {
        let (popped, pushed) = self.shuffle();
        let base = stack.len().checked_sub(popped)?;
        let operands: [T; 4] = std::array::from_fn(|slot| stack[base + slot.min(popped - 1)]);
        stack.truncate(base);
        stack.extend(pushed.iter().map(|&slot| operands[slot]));
        Some(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl InvokeKind {
    pub const fn has_receiver(self) -> bool {
        matches!(self, Self::Virtual | Self::Special | Self::Interface)
    }
}

/// One instruction. A `u32` is the bci of a branch target, and a `u16` is the index of a local variable or of an entry
/// in the constant pool. Decoding does not check that either is in range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    /// `aconst_null` to `sipush`.
    Const(Const),
    /// `ldc` and `ldc_w`.
    Ldc(u16),
    /// `ldc2_w`.
    Ldc2(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    /// `Byte` also stands for arrays of `boolean`.
    ArrayLoad(BasicType),
    /// `Byte` also stands for arrays of `boolean`.
    ArrayStore(BasicType),
    Stack(StackOp),
    Binary(BinaryOp, Kind),
    Neg(Kind),
    /// The local variable, and what is added to it.
    Iinc(u16, i16),
    /// From the first type to the second.
    Convert(Kind, BasicType),
    Compare(CompareOp),
    /// Compares an `int` with zero.
    If(Condition, u32),
    IfIcmp(Condition, u32),
    /// The condition is `Eq` or `Ne`.
    IfAcmp(Condition, u32),
    IfNull(u32),
    IfNonNull(u32),
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    TableSwitch(TableSwitch<'a>),
    LookupSwitch(LookupSwitch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    New(u16),
    NewArray(BasicType),
    ANewArray(u16),
    /// The array class, and how many of its dimensions are created.
    MultiANewArray(u16, u8),
    ArrayLength,
    Athrow,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl Instruction<'_> {
    /// Whether control can pass straight to the next instruction. After `jsr` it only gets there by a `ret`.
    #[inline]
    pub const fn falls_through(&self) -> bool {
        !matches!(
            self,
            Self::Goto(_)
                | Self::Jsr(_)
                | Self::Ret(_)
                | Self::TableSwitch(_)
                | Self::LookupSwitch(_)
                | Self::Return(_)
                | Self::Athrow
        )
    }

    /// The target of a conditional branch, `goto` or `jsr`, or the default target of a switch.
    #[inline]
    pub fn target(&self) -> Option<u32> {
        match *self {
            Self::If(_, target)
            | Self::IfIcmp(_, target)
            | Self::IfAcmp(_, target)
            | Self::IfNull(target)
            | Self::IfNonNull(target)
            | Self::Goto(target)
            | Self::Jsr(target) => Some(target),
            Self::TableSwitch(switch) => Some(switch.default()),
            Self::LookupSwitch(switch) => Some(switch.default()),
            _ => None,
        }
    }

    /// Calls `visit` with every branch target, until it fails. A switch may name a target more than once.
    #[inline]
    pub fn try_for_each_target<E>(&self, mut visit: impl FnMut(u32) -> Result<(), E>) -> Result<(), E> {
        let Some(target) = self.target() else { return Ok(()) };
        visit(target)?;
        match self {
            Self::TableSwitch(switch) => switch.targets().try_for_each(visit),
            Self::LookupSwitch(switch) => switch.cases().try_for_each(|(_, target)| visit(target)),
            _ => Ok(()),
        }
    }

    /// Calls `visit` with every branch target. A switch may name a target more than once.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(u32)) {
        let Ok(()) = self.try_for_each_target::<std::convert::Infallible>(|target| {
            visit(target);
            Ok(())
        });
    }
}

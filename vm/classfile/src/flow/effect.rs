//! What an instruction does to the operand stack.

use super::Pool;
use crate::bytecode::{BinaryOp, Instruction, Kind, StackOp};
use crate::descriptor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Pops this many slots, and then pushes at most one value. The address that `jsr` pushes counts as a reference.
    Replace(usize, Option<Kind>),
    Shuffle(StackOp),
}

impl Effect {
    #[inline]
    pub fn of(instruction: &Instruction<'_>, pool: &(impl Pool + ?Sized)) -> Self {
        use Instruction::*;
        let field = |index| descriptor::field_type(pool.descriptor(index));
        let (popped, pushed) = match *instruction {
            Stack(op) => return Self::Shuffle(op),
            Nop | Iinc(..) | Goto(_) | Ret(_) => (0, None),
            Const(constant) => (0, Some(constant.kind())),
            Ldc(index) | Ldc2(index) => (0, Kind::of(pool.loadable_type(index))),
            Load(kind, _) => (0, Some(kind)),
            Store(kind, _) => (kind.slots(), None),
            ArrayLoad(element) => (2, Kind::of(element)),
            ArrayStore(element) => (2 + element.slots(), None),
            Binary(op, kind) => (kind.slots() + if op.is_shift() { 1 } else { kind.slots() }, Some(kind)),
            Neg(kind) => (kind.slots(), Some(kind)),
            Convert(from, to) => (from.slots(), Kind::of(to)),
            Compare(op) => (2 * op.kind().slots(), Some(Kind::Int)),
            If(..) | IfNull(_) | IfNonNull(_) | TableSwitch(_) | LookupSwitch(_) => (1, None),
            IfIcmp(..) | IfAcmp(..) => (2, None),
            Return(kind) => (kind.map_or(0, Kind::slots), None),
            GetStatic(index) => (0, Kind::of(field(index))),
            PutStatic(index) => (field(index).slots(), None),
            GetField(index) => (1, Kind::of(field(index))),
            PutField(index) => (1 + field(index).slots(), None),
            Invoke(kind, index) => {
                let mut parameters = descriptor::parameters(pool.descriptor(index));
                let slots: usize = parameters.by_ref().map(|parameter| parameter.basic_type.slots()).sum();
                (slots + usize::from(kind.has_receiver()), Kind::of(parameters.return_type().basic_type))
            }
            New(_) | Jsr(_) => (0, Some(Kind::Reference)),
            NewArray(_) | ANewArray(_) | CheckCast(_) => (1, Some(Kind::Reference)),
            MultiANewArray(_, dimensions) => (dimensions.into(), Some(Kind::Reference)),
            ArrayLength | InstanceOf(_) => (1, Some(Kind::Int)),
            Athrow | MonitorEnter | MonitorExit => (1, None),
        };
        Self::Replace(popped, pushed)
    }

    /// The depth of the stack in slots afterwards, given the depth before.
    #[inline]
    pub fn depth_after(self, depth: usize) -> usize {
        let (popped, pushed) = match self {
            Self::Replace(popped, pushed) => (popped, pushed.map_or(0, Kind::slots)),
            Self::Shuffle(op) => (op.shuffle().0, op.shuffle().1.len()),
        };
        depth.saturating_sub(popped) + pushed
    }

    /// Does it to a stack with one element for each slot. `slots` gives the elements for the two slots of a result, of
    /// which the second is used only for `long` and `double`.
    #[inline]
    pub fn apply<T: Copy>(self, stack: &mut Vec<T>, slots: impl FnOnce(Kind) -> [T; 2]) {
        match self {
            Self::Shuffle(op) => _ = op.apply(stack),
            Self::Replace(popped, pushed) => {
                stack.truncate(stack.len().saturating_sub(popped));
                if let Some(kind) = pushed {
                    stack.extend(slots(kind).into_iter().take(kind.slots()));
                }
            }
        }
    }
}

/// Whether the instruction can raise an exception, leaving aside asynchronous ones and a return with unbalanced locks.
pub fn can_throw(instruction: &Instruction<'_>) -> bool {
    use Instruction::*;
    matches!(
        instruction,
        Ldc(_)
            | Ldc2(_)
            | ArrayLoad(_)
            | ArrayStore(_)
            | Binary(BinaryOp::Div | BinaryOp::Rem, Kind::Int | Kind::Long)
            | GetStatic(_)
            | PutStatic(_)
            | GetField(_)
            | PutField(_)
            | Invoke(..)
            | New(_)
            | NewArray(_)
            | ANewArray(_)
            | MultiANewArray(..)
            | ArrayLength
            | Athrow
            | CheckCast(_)
            | InstanceOf(_)
            | MonitorEnter
            | MonitorExit
    )
}

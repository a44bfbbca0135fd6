//! The types of the local variables and the operand stack at one instruction.

use super::problem::Problem;
use super::types::Type;
use crate::bytecode::{Kind, StackOp};

#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    /// Those past the end are `Top`, so a large `max_locals` costs nothing.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// The JVMS's `flagThisUninit`: this constructor has yet to call another.
    pub this_uninitialized: bool,
}

impl Frame {
    #[inline]
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    /// The type of a local variable that must hold a value of `kind`.
    #[inline]
    pub fn load(&self, kind: Kind, index: u16) -> Result<Type, Problem> {
        let (found, expected) = (self.local(index.into()), Type::of(kind));
        let fits = match kind {
            Kind::Reference => found.is_reference(),
            Kind::Int | Kind::Float => found == expected,
            Kind::Long | Kind::Double => found == expected && self.local(usize::from(index) + 1) == Type::SecondHalf,
        };
        if fits { Ok(found) } else { Err(Problem::BadLocal { index, found, expected }) }
    }

    #[inline]
    pub fn store(&mut self, index: usize, ty: Type) {
        if let Some(overlapped @ (Type::Long | Type::Double)) = self.locals.get_mut(index.wrapping_sub(1)) {
            *overlapped = Type::Top;
        }
        self.set_local(index, ty);
        if ty.is_category2() {
            self.set_local(index + 1, Type::SecondHalf);
        }
    }

    #[inline]
    pub fn set_local(&mut self, index: usize, ty: Type) {
        if index >= self.locals.len() {
            self.locals.resize(index + 1, Type::Top);
        }
        self.locals[index] = ty;
    }

    /// The caller checks for overflow, once the instruction is done.
    #[inline]
    pub fn push(&mut self, ty: Type) {
        self.stack.push(ty);
        if ty.is_category2() {
            self.stack.push(Type::SecondHalf);
        }
    }

    /// Pops one value, of either category.
    #[inline]
    pub fn pop(&mut self) -> Result<Type, Problem> {
        match self.stack.pop() {
            Some(Type::SecondHalf) => self.stack.pop(),
            top => top,
        }
        .ok_or(Problem::StackUnderflow)
    }

    pub fn shuffle(&mut self, op: StackOp) -> Result<(), Problem> {
        let (popped, _) = op.shuffle();
        let base = self.stack.len().checked_sub(popped).ok_or(Problem::StackUnderflow)?;
        let moved = match op {
            StackOp::Pop | StackOp::Dup | StackOp::DupX1 | StackOp::DupX2 | StackOp::Swap => 1,
            StackOp::Pop2 | StackOp::Dup2 | StackOp::Dup2X1 | StackOp::Dup2X2 => 2,
        };
        let operands = &self.stack[base..];
        // Neither the slots that move nor those that they pass may start in the middle of a value.
        if operands.contains(&Type::Top) || [operands[0], operands[popped - moved]].contains(&Type::SecondHalf) {
            return Err(Problem::SplitValue);
        }
        op.apply(&mut self.stack).ok_or(Problem::StackUnderflow)
    }

    /// Changes every slot for which `is_old` holds.
    pub fn replace(&mut self, is_old: impl Fn(Type) -> bool, new: Type) {
        for slot in self.locals.iter_mut().chain(&mut self.stack).filter(|slot| is_old(**slot)) {
            *slot = new;
        }
    }
}

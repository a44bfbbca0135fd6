//! The body of a vector loop. It is one instruction to the rest of the compiler, which so needs no vector types.

use bromo_layout::BasicType;
use cranelift_entity::entity_impl;

use super::Binary;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KernelId(u32);
entity_impl!(KernelId, "k");

pub const VECTOR_BYTES: i64 = 32;

/// The operands of its instruction are the number of iterations, which is a whole number of vectors; then, if there is
/// a reduction, the value that it starts from; then those that the steps name by index.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The size of a lane, as a shift. Below that of an int, only the low bits of each int are computed.
    pub lane_shift: u8,
    /// Whether the vectors are taken from the last to the first.
    pub is_descending: bool,
    pub steps: Vec<Step>,
    /// How the lanes of the accumulator combine into the result.
    pub reduction: Option<Binary>,
}

/// An earlier step, by its index.
pub type Vector = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// This operand in every lane.
    Broadcast(usize),
    /// From the address in this operand on, widened if the type is smaller than a lane.
    Load(usize, BasicType),
    Store(usize, Vector),
    /// The count of a shift is in each lane too, and is not masked.
    Integers(Binary, Vector, Vector),
    /// The whole product of the ints that are in lanes for longs.
    WideProduct(Vector, Vector),
    Floats(Binary, Vector, Vector),
    Shift(Binary, Vector, u8),
    SquareRoot(Vector),
    Magnitude(Vector),
    IntToFloat(Vector),
    Accumulate(Binary, Vector),
}

impl Step {
    pub fn inputs(self) -> [Option<Vector>; 2] {
        use Step::*;
        match self {
            Broadcast(_) | Load(..) => [None, None],
            Integers(_, left, right) | Floats(_, left, right) | WideProduct(left, right) => [Some(left), Some(right)],
            SquareRoot(only) | Magnitude(only) | IntToFloat(only) => [Some(only), None],
            Store(_, only) | Shift(_, only, _) | Accumulate(_, only) => [Some(only), None],
        }
    }
}

impl Kernel {
    pub fn lanes(&self) -> i64 {
        VECTOR_BYTES >> self.lane_shift
    }

    /// Numbers a register for each step, and gives how many there are. The accumulator is not among them.
    pub fn assign_registers(&self) -> (Vec<usize>, usize) {
        let is_constant = |index: usize| matches!(self.steps[index], Step::Broadcast(_));
        let mut registers = vec![0; self.steps.len()];
        let mut count = 0;
        let mut fresh = || {
            count += 1;
            count - 1
        };
        for index in (0..self.steps.len()).filter(|&index| is_constant(index)) {
            registers[index] = fresh();
        }

        let mut free = Vec::new();
        for (index, step) in self.steps.iter().enumerate().filter(|&(index, _)| !is_constant(index)) {
            for input in step.inputs().into_iter().flatten().filter(|&input| !is_constant(input)) {
                let is_read_again = self.steps[index + 1..].iter().any(|later| later.inputs().contains(&Some(input)));
                if !is_read_again && !free.contains(&registers[input]) {
                    free.push(registers[input]);
                }
            }
            if !matches!(step, Step::Store(..) | Step::Accumulate(..)) {
                registers[index] = free.pop().unwrap_or_else(&mut fresh);
            }
        }
        (registers, count)
    }
}

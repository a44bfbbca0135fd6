//! Makes vector instructions for the Vector API and for loops. What the processor has no instruction for is put
//! together from what it has, so a back end sees only the operations that it has claimed.

mod arithmetic;
mod bits;
mod conversions;
mod masks;
mod permutations;
mod x64;

use bromo_arch::CpuFeatures;
use bromo_layout::BasicType;

use crate::ir::{Binary, Lanes, Literal, Op, Stamp, Value, Values, VectorOp};
use crate::reduce::Reducer;
pub use x64::{has_cheap_masks, has_gather, has_instruction, has_masked_access};

/// Appends operations on one kind of lanes to the current block.
pub struct Vectors<'r, 'a> {
    pub ir: &'r mut Reducer<'a>,
    pub cpu: CpuFeatures,
    pub lanes: Lanes,
}

impl<'a> Vectors<'_, 'a> {
    pub fn with(&mut self, lanes: Lanes) -> Vectors<'_, 'a> {
        Vectors { ir: self.ir, cpu: self.cpu, lanes }
    }

    pub fn integral(&mut self) -> Vectors<'_, 'a> {
        self.with(self.lanes.integral())
    }

    /// Sees the same bytes as half as many integers.
    fn paired(&mut self) -> Vectors<'_, 'a> {
        self.with(self.lanes.as_integers(self.lanes.shift() + 1))
    }

    pub fn has(&self, op: VectorOp) -> bool {
        has_instruction(self.cpu, op, self.lanes)
    }

    /// An operation that the processor has.
    pub fn emit(&mut self, op: VectorOp, args: &[Value]) -> Value {
        debug_assert!(self.has(op), "{op:?} {:?}", self.lanes);
        self.ir.pure(Op::Vector(op, self.lanes), args)
    }

    /// A constant, from the bits of each lane.
    pub fn table(&mut self, lane: impl Fn(i64) -> i64) -> Value {
        let size = 1 << self.lanes.shift();
        let bytes = (0..self.lanes.count).flat_map(|index| lane(index.into()).to_le_bytes().into_iter().take(size));
        let table = self.ir.graph.table(bytes.collect());
        self.emit(VectorOp::Constant(table), &[])
    }

    /// These bits in every lane.
    pub fn constant(&mut self, bits: i64) -> Value {
        self.table(|_| bits)
    }

    /// The bits that stand for a whole number in a lane.
    pub fn bits_of(lanes: Lanes, number: i64) -> i64 {
        match lanes.ty {
            BasicType::Float => (number as f32).to_bits().into(),
            BasicType::Double => (number as f64).to_bits() as i64,
            _ => number,
        }
    }

    /// Each lane's own index.
    pub fn indices(&mut self) -> Value {
        let lanes = self.lanes;
        self.table(|index| Self::bits_of(lanes, index))
    }

    fn sign_bit(&self) -> i64 {
        -1 << (self.lanes.lane_bits() - 1)
    }

    pub fn broadcast(&mut self, scalar: Value) -> Value {
        match self.ir.graph.literal(scalar) {
            Some(Literal::Int(number)) => self.constant(number.into()),
            Some(Literal::Long(number)) => self.constant(number),
            Some(Literal::Float(bits)) => self.constant(bits.into()),
            Some(Literal::Double(bits)) => self.constant(bits as i64),
            _ => self.emit(VectorOp::Broadcast, &[scalar]),
        }
    }

    /// With the same bits in every lane on the right.
    pub fn binary_with(&mut self, op: Binary, left: Value, bits: i64) -> Value {
        let right = self.constant(bits);
        self.binary(op, left, right)
    }

    pub fn not(&mut self, vector: Value) -> Value {
        self.binary_with(Binary::Xor, vector, -1)
    }

    pub fn extract(&mut self, vector: Value, lane: u8) -> Value {
        self.emit(VectorOp::Extract(lane), &[vector])
    }

    /// A vector of what `lane` gives for each index.
    pub fn assemble(&mut self, mut lane: impl FnMut(&mut Self, u8) -> Value) -> Value {
        let zero = self.constant(0);
        (0..self.lanes.count).fold(zero, |vector, index| {
            let scalar = lane(self, index);
            self.emit(VectorOp::Insert(index), &[vector, scalar])
        })
    }

    /// The last resort: a scalar operation on each lane of operands that have lanes of type `from`.
    fn one_by_one(&mut self, op: Op, from: BasicType, args: &[Value]) -> Value {
        self.assemble(|this, index| {
            let scalars: Values = args.iter().map(|&arg| this.with(this.lanes.of(from)).extract(arg, index)).collect();
            this.ir.pure(op, &scalars)
        })
    }

    /// With a mask, it needs [`has_masked_access`].
    pub fn load(&mut self, [object, offset]: [Value; 2], mask: Option<Value>) -> Value {
        let args: Values = [object, offset].into_iter().chain(mask.map(|mask| self.whole_mask(mask))).collect();
        self.ir.emit(Op::LoadVector(self.lanes), &args, self.lanes.stamp(), None)
    }

    pub fn store(&mut self, [object, offset]: [Value; 2], vector: Value, mask: Option<Value>) {
        let args: Values = [object, offset, vector].into_iter().chain(mask.map(|it| self.whole_mask(it))).collect();
        self.ir.emit(Op::StoreVector(self.lanes), &args, Stamp::Void, None);
    }
}

//! Loads and stores of the Vector API. The library has checked their bounds.

use bromo_layout::BasicType;

use super::{Attempt, Builder, Failure, Request, needed};
use crate::ir::{Access, Binary, Lanes, Op, Place, Region, Stamp, Value};
use crate::vectors::{has_gather, has_masked_access};

impl Builder<'_> {
    pub(super) fn load_vector(&mut self, request: &Request) -> Attempt {
        let (lanes, address) = (request.boxed.lanes, [request.operands[0], request.operands[1]]);
        let mask = self.unbox_mask(request)?;
        let is_inside = request.operands.get(2).is_some_and(|&flag| self.ir.graph.integer(flag) == Some(1));
        let vectors = &mut self.vectors(lanes);
        match mask {
            None if request.boxed.is_mask() => {
                let booleans = vectors.with(lanes.of(BasicType::Byte)).load(address, None);
                Ok(vectors.mask_from_booleans(booleans))
            }
            Some(mask) if !has_masked_access(vectors.cpu, lanes) => {
                let all = needed(is_inside.then(|| vectors.load(address, None)))?;
                Ok(vectors.binary(Binary::And, all, mask))
            }
            _ => Ok(vectors.load(address, mask)),
        }
    }

    pub(super) fn store_vector(&mut self, request: &Request) -> Attempt<()> {
        let (lanes, address) = (request.boxed.lanes, [request.operands[0], request.operands[1]]);
        if request.mask.is_some() && !has_masked_access(self.compilation.cpu, lanes) {
            return Err(Failure::Declined);
        }
        let (vector, mask) = (self.unbox(request.boxed, request.operands[2])?, self.unbox_mask(request)?);
        let vectors = &mut self.vectors(lanes);
        if request.boxed.is_mask() {
            let booleans = vectors.mask_to_booleans(vector);
            vectors.with(lanes.of(BasicType::Byte)).store(address, booleans, None);
        } else {
            vectors.store(address, vector, mask);
        }
        self.checkpoint = None;
        Ok(())
    }

    /// The array, the offset of its first element, and a vector with an int for each lane.
    fn indexed_operands(&mut self, request: &Request) -> Attempt<[Value; 3]> {
        let (lanes, (index_box, _)) = (request.boxed.lanes, needed(request.second)?);
        let &[array, first, indices, ..] = &request.operands[..] else { return Err(Failure::Declined) };
        if self.ir.object_type(indices).is_null || index_box.lanes.count < lanes.count {
            return Err(Failure::Declined);
        }
        let indices = self.unbox(index_box, indices)?;
        Ok([array, first, self.vectors(lanes.of(BasicType::Int)).resize(indices)])
    }

    /// The array and the offset of each lane.
    fn indexed_addresses(&mut self, lanes: Lanes, [array, first, indices]: [Value; 3]) -> Vec<[Value; 2]> {
        let address = |lane| {
            let index = self.vectors(lanes.of(BasicType::Int)).extract(indices, lane);
            let index = self.ir.pure(Op::ZeroExtend, &[index]);
            let scaled = self.ir.binary_with(Binary::Shl, index, lanes.shift().into());
            [array, self.ir.binary(Binary::Add, scaled, first)]
        };
        (0..lanes.count).map(address).collect()
    }

    /// The indices outside a mask are within bounds too.
    pub(super) fn gather(&mut self, request: &Request) -> Attempt {
        let (lanes, operands) = (request.boxed.lanes, self.indexed_operands(request)?);
        let mask = self.unbox_mask(request)?;
        let all = if has_gather(lanes) {
            self.ir.emit(Op::Gather(lanes), &operands, lanes.stamp(), None)
        } else {
            let addresses = self.indexed_addresses(lanes, operands);
            self.vectors(lanes).assemble(|vectors, lane| {
                vectors.ir.load(element(lanes), &addresses[usize::from(lane)], Stamp::of_type(lanes.ty))
            })
        };
        Ok(mask.map_or(all, |mask| self.vectors(lanes).binary(Binary::And, all, mask)))
    }

    pub(super) fn scatter(&mut self, request: &Request) -> Attempt<()> {
        let lanes = needed(Some(request.boxed.lanes).filter(|_| request.mask.is_none()))?;
        let operands = self.indexed_operands(request)?;
        let addresses = self.indexed_addresses(lanes, operands);
        let vector = self.unbox(request.boxed, request.operands[3])?;
        for (lane, [array, offset]) in (0..).zip(addresses) {
            let scalar = self.vectors(lanes).extract(vector, lane);
            self.perform(Op::Store(element(lanes)), &[array, offset, scalar]);
        }
        Ok(())
    }
}

fn element(lanes: Lanes) -> Access {
    Access::plain(Place::Raw(Region::PrimitiveData), lanes.ty)
}

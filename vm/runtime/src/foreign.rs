//! Calls between Java and C, as the class library has laid them out by the platform's convention.

use bromo_layout::BasicType;

/// Where C has a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ForeignPlace {
    /// A general register, by hardware number.
    Integer(u8),
    Float(u8),
    /// So many bytes above the caller's stack pointer.
    Stack(u16),
    /// This and the rest are for the stub itself. The function to call.
    Target,
    /// Memory for a result that takes several registers: eight bytes for a general one, and sixteen for a float one.
    ReturnBuffer,
    /// Memory for `errno`.
    CapturedState,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ForeignSignature {
    /// A reference is followed by a long without a place, and the two make an address in the heap.
    pub arguments: Vec<(BasicType, Option<ForeignPlace>)>,
    pub result: BasicType,
    pub result_places: Vec<ForeignPlace>,
    /// Whether safepoints wait for the function. Only then can it be given addresses in the heap.
    pub is_critical: bool,
}

impl ForeignSignature {
    /// Whether an argument goes there.
    pub fn uses(&self, place: ForeignPlace) -> bool {
        self.arguments.iter().any(|&(_, used)| used == Some(place))
    }

    /// Each argument with its first Java slot.
    pub fn by_slot(&self) -> impl Iterator<Item = (usize, BasicType, Option<ForeignPlace>)> {
        self.arguments.iter().scan(0, |next, &(basic_type, place)| {
            Some((std::mem::replace(next, *next + basic_type.slots()), basic_type, place))
        })
    }

    /// Each register of the result with its offset in the return buffer.
    pub fn buffered_results(&self) -> impl Iterator<Item = (i32, ForeignPlace)> {
        self.result_places.iter().scan(0, |next, &place| {
            let size = if matches!(place, ForeignPlace::Float(_)) { 16 } else { 8 };
            Some((std::mem::replace(next, *next + size), place))
        })
    }
}

//! Donor TLABs: workers that are not Java threads allocate objects in buffers that a Java thread gives them.
//!
//! The donor keeps running while they work, so no collection can start. `include/bromo/donor.h` has the same records and
//! the same bump, for C and OpenCL.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bromo_layout::object::{ARRAY_ELEMENTS, ARRAY_LENGTH, HEADER_SIZE, array_size};
use bromo_layout::{Address, BasicType, Bytes, ClassId, Header, ObjectRef, Slot};
use bromo_runtime::{Cause, without_unwinding};

use crate::errors::Error;
use crate::{Handle, HandleScope, JavaResult, Thread, classes, collection};

const BUFFER_SIZE: Bytes = super::allocation::LARGEST_CHUNK;
const MAX_BUFFERS: usize = 1024;
/// The largest object that a worker can have. A failed request ends a buffer, so this bounds the waste.
pub const LARGEST_OBJECT: Bytes = Bytes::kib(32);

/// All that a worker needs to know of a class.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Shape {
    header: Header,
    /// Of an instance, or zero for an array.
    size: u32,
    element_shift: u32,
}

/// A failed bump is never undone, so `top` may pass `end`. It has 64 bits, and cannot wrap.
#[derive(Default)]
#[repr(C, align(64))]
struct Buffer {
    top: AtomicU64,
    end: u64,
}

/// The buffers of one round. Workers move on together, so none ever waits for another.
#[repr(C)]
pub struct Pool {
    current: AtomicU32,
    count: u32,
    /// Not zero if a worker has asked for more than [`LARGEST_OBJECT`].
    is_overdrawn: AtomicU32,
    buffers: [Buffer; MAX_BUFFERS],
}

impl Pool {
    fn claim(&self, size: Bytes, header: Header) -> Option<ObjectRef> {
        if size > LARGEST_OBJECT {
            self.is_overdrawn.store(1, Ordering::Relaxed);
            return None;
        }
        loop {
            let index = self.current.load(Ordering::Relaxed);
            let buffer = self.donated().get(index as usize)?;
            let start = buffer.top.fetch_add(size.0 as u64, Ordering::Relaxed);
            if start + size.0 as u64 <= buffer.end {
                // SAFETY: the memory is this worker's alone, and becomes an object with the store below.
                let object = unsafe { ObjectRef::at(Address(start as usize)) };
                object.header_word().store(header.0, Ordering::Release);
                return Some(object);
            }
            let _ = self.current.compare_exchange(index, index + 1, Ordering::Relaxed, Ordering::Relaxed);
        }
    }

    /// A zeroed instance, or for an array's shape an array of `length`. It is good until the round ends.
    /// `None` tells the worker to give up its item, which it gets again in the next round.
    pub fn allocate(&self, shape: Shape, length: u32) -> Option<ObjectRef> {
        if shape.size != 0 {
            return self.claim(Bytes(shape.size as usize), shape.header);
        }
        let array = self.claim(array_size(shape.element_shift as u8, length as usize), shape.header)?;
        // SAFETY: it is an array.
        unsafe { array.field::<AtomicU32>(ARRAY_LENGTH) }.store(length, Ordering::Release);
        Some(array)
    }

    fn donated(&self) -> &[Buffer] {
        &self.buffers[..self.count as usize]
    }

    fn is_exhausted(&self) -> bool {
        self.current.load(Ordering::Relaxed) >= self.count
    }
}

impl Thread<'_> {
    /// Initialises the class, which the caller keeps loaded. No constructor runs on what workers make.
    pub fn shape_of(&mut self, class: ClassId) -> JavaResult<Shape> {
        if !class.is_array() {
            self.check_instantiable(class, Error::INSTANTIATION)?;
            classes::initialize(self, class)?;
        }
        if class.has_finalizer || class.reference_kind.is_some() {
            return Err(self.throw(Error::ILLEGAL_ARGUMENT, format_args!("only a Java thread can allocate a {class}")));
        }
        Ok(Shape {
            header: Header::prototype(class),
            size: class.instance_size,
            element_shift: class.element_shift.into(),
        })
    }

    /// Calls `work` in rounds, each with fresh buffers of about `budget` in all, until a round has enough of them.
    ///
    /// `work` is given a copy of the references in `table`, an array of objects. What it stores there is in the array
    /// afterwards, and so in the next round's copy; all else that it allocates must be reachable from that, or is lost.
    /// Returns the number of rounds.
    ///
    /// # Safety
    /// No [`ObjectRef`] of a round is used after it. `work` writes only to the copy and to the fields and elements of the
    /// round's new objects, and stores only values of their declared types. Each shape's class is still loaded.
    pub unsafe fn run_workers(
        &mut self,
        table: Handle,
        mut budget: Bytes,
        mut work: impl FnMut(&Pool, &[Slot]),
    ) -> JavaResult<usize> {
        let Some(component) = table.class(self).component.filter(|component| !component.is_primitive()) else {
            return Err(self.throw(Error::ILLEGAL_ARGUMENT, "the table is not an array of objects"));
        };
        let copy: Vec<_> = (0..table.length(self)).map(|_| Slot::default()).collect();
        let (mut rounds, mut too_few) = (0, 0);
        loop {
            let pool = self.donate(budget)?;
            // SAFETY: there is no safepoint until the results are back in the table.
            for (to, from) in copy.iter().zip(unsafe { table.raw(self) }.packed_slots()) {
                to.store(from.load());
            }
            without_unwinding(|| work(&pool, &copy));
            rounds += 1;
            pool.donated().iter().for_each(|buffer| self.take_back(buffer));
            let has_progressed = self.store_results(table, component, &copy)?;
            if pool.is_overdrawn.load(Ordering::Relaxed) != 0 {
                let message = format!("a worker asked for an object of more than {} bytes", LARGEST_OBJECT.0);
                return Err(self.throw(Error::ILLEGAL_ARGUMENT, message));
            }
            if !pool.is_exhausted() {
                return Ok(rounds);
            }
            if has_progressed {
                too_few = 0;
                continue;
            }
            // Not one item fitted, so the next round must have more.
            if pool.count <= too_few {
                return Err(self.throw_out_of_memory("Java heap space"));
            }
            (too_few, budget) = (pool.count, Bytes(budget.max(BUFFER_SIZE).0.saturating_mul(2)));
            self.collect(Cause::Explicit);
        }
    }

    /// Only the first buffer may take a collection, which would reclaim any before it.
    fn donate(&mut self, budget: Bytes) -> JavaResult<Box<Pool>> {
        let buffers = std::array::from_fn(|_| Buffer::default());
        let mut pool = Box::new(Pool { current: 0.into(), count: 0, is_overdrawn: 0.into(), buffers });
        let first = collection::allocate_slowly(self, BUFFER_SIZE)?;
        let rest = std::iter::from_fn(|| collection::try_allocate(self, BUFFER_SIZE));
        let wanted = budget.0.div_ceil(BUFFER_SIZE.0).clamp(1, MAX_BUFFERS);
        for (buffer, start) in pool.buffers[..wanted].iter_mut().zip([first].into_iter().chain(rest)) {
            *buffer = Buffer { top: (start.0 as u64).into(), end: (start + BUFFER_SIZE).0 as u64 };
            pool.count += 1;
        }
        Ok(pool)
    }

    /// Tells the collector of the workers' stores, and makes an object of the unused tail, so that the heap can be walked.
    fn take_back(&self, buffer: &Buffer) {
        let (known, end) = (self.vm.known(), Address(buffer.end as usize));
        let mut next = end - BUFFER_SIZE;
        while next < end {
            // SAFETY: the successful claims have no gaps between them, and the zeroed tail is about to become an object.
            let object = unsafe { ObjectRef::at(next) };
            if object.header().0 == 0 {
                let filler =
                    if end - next == HEADER_SIZE { known.classes.object } else { known.array_of(BasicType::Byte) };
                object.header_word().store(Header::prototype(filler).0, Ordering::Relaxed);
                if filler.is_array() {
                    let length = (end - next - ARRAY_ELEMENTS.bytes()).0 as u32;
                    // SAFETY: every array has this word.
                    unsafe { self.local(object).set_at(self, ARRAY_LENGTH, length) };
                }
            }
            object.for_each_slot(|slot| self.vm.collector.after_store(std::slice::from_ref(slot)));
            next += object.size();
        }
    }

    /// Returns whether anything has changed. It reaches a safepoint only to throw.
    fn store_results(&mut self, table: Handle, component: ClassId, results: &[Slot]) -> JavaResult<bool> {
        let mut has_changed = false;
        // SAFETY: the loop ends at its only safepoint.
        let slots = unsafe { table.raw(self) }.packed_slots();
        for (slot, result) in slots.iter().zip(results.iter().map(Slot::load)) {
            if let Some(misfit) = result.filter(|result| !result.class().is_subtype_of(component)) {
                return Err(self.throw(Error::ARRAY_STORE, misfit.class()));
            }
            if slot.load() != result {
                // SAFETY: the slot is an element, and the result has been checked.
                unsafe { self.store(slot, result) };
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}

//! Allocating the objects that optimised code did without, when it deoptimises. The collector may run meanwhile.

use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{BasicType, Bytes, FieldOffset};
use bromo_runtime::{Location, VirtualId, VirtualObject};

use crate::code::Optimized;
use crate::code::debug_info::Scope;
use crate::stack::frames::Frame;
use crate::{Handle, HandleScope, JavaResult, Thread, Value, monitors};

#[derive(Default)]
pub(super) struct Materialized<'s>(Vec<(VirtualId, Handle<'s>)>);

impl<'s> Materialized<'s> {
    pub fn new(
        thread: &mut Thread<'s>,
        frame: &Frame,
        code: &Optimized,
        mut locations: impl Iterator<Item = Location>,
    ) -> JavaResult<Self> {
        let mut objects = Self::default();
        locations.try_for_each(|location| objects.allocate(thread, frame, code, &[location]))?;
        for &(id, handle) in &objects.0 {
            let object = code.virtual_object(id);
            for ((offset, basic_type), &location) in fields(&object).into_iter().zip(&object.fields) {
                // SAFETY: the frame's references are up to date, and nothing is allocated any more.
                let value = unsafe { Value::from_bits(thread, basic_type, objects.read(thread, frame, location)) };
                // SAFETY: the offsets come from the object's class, and verified code has stored the values.
                unsafe { handle.set_value_at(thread, offset, basic_type, value) };
            }
        }
        Ok(objects)
    }

    /// Enters the elided monitors of `scopes`, which are innermost first, and moves each to its place on the lock stack.
    /// If there is no room for all, it enters none.
    pub fn relock(&self, thread: &mut Thread, scopes: &[Scope]) -> JavaResult<()> {
        let missing: usize = scopes.iter().map(|scope| scope.elided().len()).sum();
        thread.reserve_locks(missing)?;
        let mut base = thread.locks().len() - scopes.iter().map(|scope| scope.entered_locks()).sum::<usize>();
        for scope in scopes.iter().rev() {
            for lock in scope.elided() {
                monitors::enter(thread, self.find(lock.object).expect("only virtual objects have elided monitors"))?;
                thread.sink_newest_lock(base + usize::from(lock.index));
            }
            base += scope.locks();
        }
        Ok(())
    }

    /// The bits of a value, which are good until the next safepoint.
    pub fn read(&self, thread: &Thread, frame: &Frame, location: Location) -> u64 {
        self.find(location).map_or_else(|| frame.read(location), |object| object.bits(thread).into())
    }

    fn find(&self, location: Location) -> Option<Handle<'s>> {
        self.0.iter().find(|&&(id, _)| location == Location::Virtual(id)).map(|&(_, handle)| handle)
    }

    fn allocate(
        &mut self,
        thread: &mut Thread<'s>,
        frame: &Frame,
        code: &Optimized,
        all: &[Location],
    ) -> JavaResult<()> {
        for &location in all {
            if let (Location::Virtual(id), None) = (location, self.find(location)) {
                let object @ VirtualObject { class, fields, .. } = &code.virtual_object(id);
                let handle = match cached_box(thread, frame, object) {
                    Some(known) => known,
                    None if class.is_array() => thread.new_array(*class, fields.len())?,
                    None => thread.allocate(*class, Bytes(class.instance_size as usize))?,
                };
                self.0.push((id, handle));
                self.allocate(thread, frame, code, fields)?;
            }
        }
        Ok(())
    }
}

/// Its field is later set to what it holds anyway.
fn cached_box<'s>(thread: &Thread<'s>, frame: &Frame, object: &VirtualObject) -> Option<Handle<'s>> {
    let (cache, bits) = (object.cache?, frame.read(*object.fields.first()?));
    let number = if fields(object)[0].1 == BasicType::Long { bits as i64 } else { (bits as i32).into() };
    let (boxes, index) = (thread.load_cell(cache.boxes.0)?, number.checked_sub(cache.first.into())?);
    boxes.element(thread, usize::try_from(index).ok().filter(|&index| index < boxes.length(thread))?)
}

fn fields(object: &VirtualObject) -> Vec<(FieldOffset, BasicType)> {
    let class = object.class;
    let element = |index: u32| (FieldOffset(ARRAY_ELEMENTS.0 + (index << class.element_shift)), class.element_type);
    match class.is_array() {
        true => (0..object.fields.len() as u32).map(element).collect(),
        false => class.instance_fields().map(|field| (field.offset, field.basic_type)).collect(),
    }
}

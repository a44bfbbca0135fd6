//! Allocating the objects that optimised code did without, when it deoptimises. The collector may run meanwhile.

use bromo_layout::object::ARRAY_ELEMENTS;
use bromo_layout::{BasicType, Bytes, ClassId, FieldOffset};
use bromo_runtime::{Location, VirtualId, VirtualObject};

use crate::code::Optimized;
use crate::code::debug_info::Scope;
use crate::stack::frames::Frame;
use crate::{Handle, HandleScope, JavaResult, Thread, Value, monitors};

/// What to allocate for a virtual object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    class: ClassId,
    fields: usize,
}

impl Shape {
    pub(super) fn of(object: &VirtualObject) -> Self {
        Self { class: object.class, fields: object.fields.len() }
    }

    /// A frame keeps the class loaded.
    pub fn allocate<'s>(self, thread: &mut Thread<'s>) -> JavaResult<Handle<'s>> {
        match self.class.is_array() {
            true => thread.new_array(self.class, self.fields),
            false => thread.allocate(self.class, Bytes(self.class.instance_size as usize)),
        }
    }

    pub(super) fn fits(self, thread: &Thread, object: Handle) -> bool {
        object.class(thread) == self.class && (!self.class.is_array() || object.length(thread) == self.fields)
    }
}

/// The virtual objects that these locations lead to.
pub(super) fn reachable(
    code: &Optimized,
    locations: impl Iterator<Item = Location>,
) -> Vec<(VirtualId, VirtualObject)> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(locations));
    while let Some(location) = pending.pop() {
        if let Location::Virtual(id) = location
            && found.iter().all(|&(other, _)| other != id)
        {
            let object = code.virtual_object(id);
            pending.extend(object.fields.iter());
            found.push((id, object));
        }
    }
    found
}

pub(super) struct Materialized<'s>(pub Vec<(VirtualId, Handle<'s>)>);

impl<'s> Materialized<'s> {
    pub fn new(
        thread: &mut Thread<'s>,
        frame: &Frame,
        code: &Optimized,
        locations: impl Iterator<Item = Location>,
    ) -> JavaResult<Self> {
        let objects = reachable(code, locations);
        let allocate = |(_, object): &(_, _)| Shape::of(object).allocate(thread);
        let blanks = objects.iter().map(allocate).collect::<JavaResult<Vec<_>>>()?;
        Ok(Self::fill(thread, frame, &objects, &blanks))
    }

    /// `blanks` have the shapes of `objects`.
    pub fn fill(
        thread: &Thread<'s>,
        frame: &Frame,
        objects: &[(VirtualId, VirtualObject)],
        blanks: &[Handle<'s>],
    ) -> Self {
        let choose = |((id, object), &blank): (&(_, _), _)| (*id, cached_box(thread, frame, object).unwrap_or(blank));
        let filled = Self(objects.iter().zip(blanks).map(choose).collect());
        for ((_, object), (_, handle)) in objects.iter().zip(&filled.0) {
            for ((offset, basic_type), &location) in fields(object).into_iter().zip(&object.fields) {
                // SAFETY: the frame's references are up to date, and nothing is allocated any more.
                let value = unsafe { Value::from_bits(thread, basic_type, filled.read(thread, frame, location)) };
                // SAFETY: the offsets come from the object's class, and verified code has stored the values.
                unsafe { handle.set_value_at(thread, offset, basic_type, value) };
            }
        }
        filled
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

    pub fn find(&self, location: Location) -> Option<Handle<'s>> {
        self.0.iter().find(|&&(id, _)| location == Location::Virtual(id)).map(|&(_, handle)| handle)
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

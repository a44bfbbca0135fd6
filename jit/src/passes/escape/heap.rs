//! What is known of the objects at one point.

use bromo_layout::{Bci, BodyId};
use smallvec::SmallVec;

use crate::ir::{Shape, State, Value, Values, VectorBox};

/// What never changes about an object.
#[derive(Clone, Copy, PartialEq)]
pub struct Form {
    pub shape: Shape,
    pub field_count: usize,
    /// The handler that would see its allocation fail.
    pub handler: Option<(BodyId, Bci)>,
}

impl Form {
    /// The program has not asked for this allocation, so no handler waits for it.
    pub fn of_vector(boxed: VectorBox) -> Self {
        Self { shape: Shape::Vector(boxed), field_count: 1, handler: None }
    }
}

#[derive(Clone, PartialEq)]
pub enum Object {
    /// The fields may name other objects, but never in a cycle. Those of a box are the operands that would make it.
    Virtual(Values),
    Real(Value),
}

/// A state from which to go on if an allocation deoptimises, since nothing observable has happened after it.
#[derive(Clone, Copy, PartialEq)]
pub struct Restart {
    pub original: State,
    /// With the objects as they were then.
    pub translated: State,
}

#[derive(Clone, Default)]
pub struct Heap {
    pub objects: Vec<(Value, Object)>,
    /// The monitors of virtual objects that are held, each with its depth among all those of the compiled method.
    pub locks: SmallVec<[(u16, Value); 2]>,
    pub restart: Option<Restart>,
}

impl Heap {
    pub fn get(&self, object: Value) -> Option<&Object> {
        self.objects.iter().rfind(|(other, _)| *other == object).map(|(_, found)| found)
    }

    /// `None` unless the object is virtual.
    pub fn fields(&self, object: Value) -> Option<&Values> {
        match self.get(object)? {
            Object::Virtual(fields) => Some(fields),
            Object::Real(_) => None,
        }
    }

    pub fn set(&mut self, object: Value, contents: Object) {
        match self.objects.iter_mut().rfind(|(other, _)| *other == object) {
            Some((_, known)) => *known = contents,
            None => self.objects.push((object, contents)),
        }
    }

    pub fn set_virtual(&mut self, object: Value, fields: Values) {
        self.set(object, Object::Virtual(fields));
    }

    pub fn has_virtual(&self) -> bool {
        self.objects.iter().any(|(_, object)| matches!(object, Object::Virtual(_)))
    }

    pub fn is_locked(&self, object: Value) -> bool {
        self.locks.iter().any(|&(_, locked)| locked == object)
    }

    /// `None` unless its monitor is the newest of those that are elided.
    pub fn unlock(&mut self, object: Value) -> Option<()> {
        self.locks.last().filter(|&&(_, newest)| newest == object)?;
        self.locks.pop().map(drop)
    }

    /// Whether `target` is among `roots`, or in a virtual object that they lead to.
    pub fn reaches(&self, roots: impl IntoIterator<Item = Value>, target: Value) -> bool {
        let mut found: SmallVec<[Value; 16]> = roots.into_iter().collect();
        let mut next = 0;
        while let Some(&value) = found.get(next).filter(|&&value| value != target) {
            for &field in self.fields(value).into_iter().flatten() {
                if self.fields(field).is_some() && !found.contains(&field) {
                    found.push(field);
                }
            }
            next += 1;
        }
        next < found.len()
    }
}

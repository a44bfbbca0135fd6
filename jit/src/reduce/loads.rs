//! Loads whose result is known when compiling.

use bromo_classfile::descriptor;
use bromo_layout::{Annotations, ClassId, FieldId};
use bromo_runtime::{Constant, KnownClass, ObjectConstant};

use super::Reducer;
use crate::ir::{Access, Literal, Op, Place, Range, Stamp, Value};

/// The address of a record in the metadata.
const ADDRESS: Stamp = Stamp::Int(Range::new(1, i32::MAX as i64));

impl Reducer<'_> {
    pub fn load(&mut self, access: Access, address: &[Value], stamp: Stamp) -> Value {
        self.emit(Op::Load(access), address, stamp, None)
    }

    pub fn length(&mut self, array: Value) -> Value {
        self.load(Access::LENGTH, &[array], Stamp::LENGTH)
    }

    pub fn class_of(&mut self, object: Value) -> Value {
        self.load(Access::CLASS, &[object], ADDRESS)
    }

    pub fn class_in_mirror(&mut self, mirror: Value) -> Value {
        self.load(Access::MIRRORED_CLASS, &[mirror], ADDRESS)
    }

    pub fn mirror_of(&mut self, class: Value) -> Value {
        self.load(Access::MIRROR, &[class], Stamp::instance(self.view.known_class(KnownClass::Class)))
    }

    pub fn mirror(&mut self, class: ClassId) -> Value {
        self.constant(self.view.object_in(class.mirror))
    }

    pub fn object_constant(&self, value: Value) -> Option<ObjectConstant> {
        match self.graph.literal(value)? {
            Literal::Object(object, _) => Some(object),
            _ => None,
        }
    }

    pub fn class_constant(&self, value: Value) -> Option<ClassId> {
        match self.graph.literal(value)? {
            Literal::Class(class) => Some(class),
            _ => None,
        }
    }

    /// The class that `mirror` stands for, if it is a constant.
    pub fn mirrored_class(&self, mirror: Value) -> Option<ClassId> {
        self.view.mirrored_class(self.object_constant(mirror)?)
    }

    pub(super) fn fold_load(&mut self, access: Access, address: &[Value]) -> Option<Value> {
        let &base = address.first()?;
        let source = &self.graph[base];
        match (access.place, source.op) {
            (Place::Field(field), Op::Box(class)) if field.class == class && !field.flags.is_static() => {
                Some(source.args[0])
            }
            (Place::Field(field), _) => self.fold_field(field, base).or_else(|| self.recall_memory(access, address)),
            (Place::Element, _) => self.fold_element(base, address[1]).or_else(|| self.recall_memory(access, address)),
            (Place::Length, Op::NewArray(_) | Op::NewDynamicArray) => source.args.last().copied(),
            (Place::Length, _) => self.view.array_length(self.object_constant(base)?).map(|length| self.int(length)),
            (Place::Class, Op::NewDynamicArray) => Some(source.args[0]),
            (Place::Class, _) => Some(self.graph.constant(Literal::Class(self.object_type(base).exact_class()?))),
            (Place::Mirror, _) => Some(self.mirror(self.class_constant(base)?)),
            (Place::MirroredClass, Op::Load(Access::MIRROR)) => Some(source.args[0]),
            (Place::MirroredClass, _) => Some(self.graph.constant(Literal::Class(self.mirrored_class(base)?))),
            _ => None,
        }
    }

    fn fold_field(&mut self, field: FieldId, holder: Value) -> Option<Value> {
        let Literal::Object(object, class) = self.graph.literal(holder)? else { return None };
        let is_stable = field.annotations.has(Annotations::STABLE);
        // In dead code, the constant may be of any class.
        let holder = match field.flags.is_static() {
            true => None,
            false => Some(class.is_subtype_of(field.class).then_some(object)?),
        };
        let value = self.constant(self.view.constant_field(holder, field)?);
        if is_stable {
            self.stable_arrays.insert(value, descriptor::dimensions(field.descriptor.bytes()));
        }
        Some(value)
    }

    fn fold_element(&mut self, array: Value, index: Value) -> Option<Value> {
        let object = self.object_constant(array)?;
        let dimensions = self.stable_arrays.get(&array)?.checked_sub(1)?;
        let value = match self.view.array_element(object, self.graph.integer(index)? as i32)? {
            Constant::Null | Constant::Int(0) | Constant::Long(0) | Constant::Float(0.0) | Constant::Double(0.0) => {
                None
            }
            element => Some(self.constant(element)),
        }?;
        self.stable_arrays.entry(value).or_insert(dimensions);
        Some(value)
    }
}

//! Fields that know their type and their owner.

use std::marker::PhantomData;
use std::sync::atomic::AtomicI32;

use bromo_layout::{BasicType, ClassId, FieldId, FieldOffset, Slot};

use crate::assignability::is_assignable;
use crate::handle::{Handle, HandleScope};
use crate::primitive::Primitive;
use crate::value::Value;

/// The Rust type that stands for a field's: a number, `bool`, or [`Reference`].
///
/// # Safety
/// `Bits` is as large as `TYPE`.
pub unsafe trait FieldType: 'static {
    const TYPE: BasicType;
    /// How a value lies in memory.
    type Bits;
}

/// The type of fields that hold objects. Which objects they take is checked at each store.
pub enum Reference {}

macro_rules! field_types {
    ($($type:ty as $bits:ty: $basic_type:ident,)*) => {$(
        // SAFETY: these are the sizes of JVMS 2.3.
        unsafe impl FieldType for $type {
            const TYPE: BasicType = BasicType::$basic_type;
            type Bits = $bits;
        }
    )*};
}

field_types! {
    bool as u8: Boolean,
    i8 as i8: Byte,
    u16 as u16: Char,
    i16 as i16: Short,
    i32 as i32: Int,
    u32 as u32: Int,
    i64 as i64: Long,
    u64 as u64: Long,
    f32 as f32: Float,
    f64 as f64: Double,
    Reference as Slot: Reference,
}

/// A field of type `T`, resolved once from the class that declares it. A static lies in that class's mirror.
pub struct Field<T> {
    id: FieldId,
    value: PhantomData<fn() -> T>,
}

impl<T> Clone for Field<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Field<T> {}

impl<T: FieldType> Field<T> {
    /// `None` if the field has another type.
    pub fn new(id: FieldId) -> Option<Self> {
        (id.basic_type == T::TYPE).then_some(Self { id, value: PhantomData })
    }

    /// The field of this name and type that `class` itself declares. Those of subclasses never count.
    pub fn find(class: ClassId, name: &str) -> Option<Self> {
        class.field_named(name).and_then(Self::new)
    }

    pub fn id(self) -> FieldId {
        self.id
    }

    pub fn offset(self) -> FieldOffset {
        self.id.offset
    }
}

/// These panic if the object does not have the field, or if a reference to be stored does not fit it.
impl Handle<'_> {
    /// Whether the object is an instance of the field's class, or for a static that class's mirror.
    #[inline]
    pub fn has_field<'s>(self, scope: &impl HandleScope<'s>, field: FieldId) -> bool {
        if field.flags.is_static() {
            self.mirrored_class(scope) == Some(field.class)
        } else {
            self.is_instance_of(scope, field.class)
        }
    }

    #[inline]
    #[track_caller]
    fn offset_of<'s>(self, scope: &impl HandleScope<'s>, field: FieldId) -> FieldOffset {
        assert!(self.has_field(scope, field), "an instance of {} has no field {field}", self.class(scope));
        field.offset
    }

    #[inline]
    #[track_caller]
    pub fn get<'s, T>(self, scope: &impl HandleScope<'s>, field: Field<T>) -> T
    where
        T: FieldType<Bits = T> + Primitive,
    {
        // SAFETY: the object has the field, whose type was checked when it was resolved.
        unsafe { self.get_at(scope, self.offset_of(scope, field.id)) }
    }

    #[inline]
    #[track_caller]
    pub fn set<'s, T>(self, scope: &impl HandleScope<'s>, field: Field<T>, value: T)
    where
        T: FieldType<Bits: Primitive + From<T>>,
    {
        // SAFETY: as in `get`.
        unsafe { self.set_at(scope, self.offset_of(scope, field.id), T::Bits::from(value)) }
    }

    #[inline]
    #[track_caller]
    pub fn get_boolean<'s>(self, scope: &impl HandleScope<'s>, field: Field<bool>) -> bool {
        // SAFETY: as in `get`.
        unsafe { self.get_at::<u8>(scope, self.offset_of(scope, field.id)) != 0 }
    }

    /// An `int` field, for accesses that need an order. It is good while the scope is borrowed.
    #[track_caller]
    pub fn atomic<'a, 's>(self, scope: &'a impl HandleScope<'s>, field: Field<i32>) -> &'a AtomicI32 {
        // SAFETY: as in `get`.
        unsafe { self.object(scope).field(self.offset_of(scope, field.id)) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn slot_of<'a, 's>(self, scope: &'a impl HandleScope<'s>, field: Field<Reference>) -> &'a Slot {
        // SAFETY: as in `get`, and this crate has no safepoints.
        unsafe { self.slot_at(scope, self.offset_of(scope, field.id)) }
    }

    #[inline]
    #[track_caller]
    pub fn get_object<'s>(self, scope: &impl HandleScope<'s>, field: Field<Reference>) -> Option<Handle<'s>> {
        scope.load_weak(self.slot_of(scope, field))
    }

    /// Whether the field holds `value`. It makes no handle, and does not keep a referent alive.
    #[inline]
    #[track_caller]
    pub fn refers_to<'s>(self, scope: &impl HandleScope<'s>, field: Field<Reference>, value: Option<Handle>) -> bool {
        self.slot_of(scope, field).load() == value.map(|value| value.object(scope))
    }

    #[inline]
    #[track_caller]
    pub fn set_object<'s, 'v>(
        self,
        scope: &impl HandleScope<'s>,
        field: Field<Reference>,
        value: impl Into<Option<Handle<'v>>>,
    ) {
        let value = value.into();
        check_store(scope, field.id, value);
        // SAFETY: the slot is a field, and the value has been checked.
        unsafe { scope.store(self.slot_of(scope, field), value.map(|value| value.object(scope))) };
    }

    /// Compares and exchanges. Returns whether it did.
    #[track_caller]
    pub fn set_object_if<'s>(
        self,
        scope: &impl HandleScope<'s>,
        field: Field<Reference>,
        expected: Option<Handle>,
        value: Option<Handle>,
    ) -> bool {
        check_store(scope, field.id, value);
        // SAFETY: as in `set_object`.
        unsafe { self.exchange_at(scope, self.offset_of(scope, field.id), expected, value) }.0
    }

    /// Reads a field whose type is known only at run time.
    #[track_caller]
    pub fn get_value<'s>(self, scope: &impl HandleScope<'s>, field: FieldId) -> Value<'s> {
        // SAFETY: the object has the field.
        unsafe { self.value_at(scope, self.offset_of(scope, field), field.basic_type) }
    }

    /// Writes one, narrowing as `putfield` does.
    #[track_caller]
    pub fn set_value<'s>(self, scope: &impl HandleScope<'s>, field: FieldId, value: Value) {
        assert!(value.has_type(field.basic_type), "{field} does not take such a value");
        check_store(scope, field, value.object());
        // SAFETY: the object has the field, and the value has been checked.
        unsafe { self.set_value_at(scope, self.offset_of(scope, field), field.basic_type, value) };
    }
}

#[inline]
#[track_caller]
fn check_store<'s>(scope: &impl HandleScope<'s>, field: FieldId, value: Option<Handle>) {
    if let Some(class) = value.map(|value| value.class(scope)) {
        let fits = is_assignable(scope, class, field.descriptor.bytes(), field.class.loader);
        assert!(fits, "{field} does not take an instance of {class}");
    }
}

//! What each of JNI's functions expects.

use bromo_layout::BasicType;

use crate::table::{LENGTH, Slot};

/// What an argument must be.
#[derive(Clone, Copy)]
pub(super) enum Parameter {
    Unchecked,
    ObjectOrNull,
    Object,
    /// Also that of a primitive type.
    AnyClass,
    Class,
    ThrowableClass,
    Throwable,
    Text,
    Array,
    ObjectArray,
    /// `None` stands for any primitive type.
    PrimitiveArray(Option<BasicType>),
    LocalOrNull,
    GlobalOrNull,
    WeakOrNull,
    AnyMethod,
    AnyField,
    ClassName,
    ReleaseMode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Invocation {
    Virtual,
    Nonvirtual,
    Static,
    Constructor,
}

/// How the arguments of a Java method are passed, in the order of the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Variadic,
    List,
    Values,
}

/// What a function lends to C code, until another takes it back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Elements,
    CriticalElements,
    Chars,
    CriticalChars,
    Utf,
}

impl Content {
    pub fn is_critical(self) -> bool {
        matches!(self, Self::CriticalElements | Self::CriticalChars)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) enum Role {
    #[default]
    Plain,
    /// It may be called while an exception is pending.
    CleansUp,
    HandlesException,
    Calls(Invocation, Form),
    AccessesField {
        is_static: bool,
        basic_type: BasicType,
    },
    Lends(Content),
    Releases(Content),
}

#[derive(Clone, Default)]
pub(super) struct Function {
    pub name: String,
    pub role: Role,
    /// From the one after the `JNIEnv*`, as far as there is something to check that the role does not cover.
    pub parameters: Vec<Parameter>,
}

/// In the order of the members of each family.
const TYPES: [(&str, BasicType); 10] = [
    ("Object", BasicType::Reference),
    ("Boolean", BasicType::Boolean),
    ("Byte", BasicType::Byte),
    ("Char", BasicType::Char),
    ("Short", BasicType::Short),
    ("Int", BasicType::Int),
    ("Long", BasicType::Long),
    ("Float", BasicType::Float),
    ("Double", BasicType::Double),
    ("Void", BasicType::Void),
];

struct Functions(Vec<Function>);

impl Functions {
    fn set(&mut self, Slot(first): Slot, offset: usize, name: String, role: Role, parameters: &[Parameter]) {
        self.0[first + offset] = Function { name, role, parameters: parameters.to_vec() };
    }

    fn add_singles(&mut self) {
        use Content::*;
        use Parameter::*;
        use Role::*;

        macro_rules! describe {
            ($($($name:ident)|+: $role:expr, $parameters:expr;)*) => {
                $($(self.set(slot!($name), 0, stringify!($name).into(), $role, &$parameters);)+)*
            };
        }
        describe! {
            GetVersion | GetJavaVM | FatalError | EnsureLocalCapacity | GetObjectRefType: Plain, [];
            NewString | NewStringUTF | NewDirectByteBuffer: Plain, [];
            ExceptionOccurred | ExceptionCheck | ExceptionClear | ExceptionDescribe: HandlesException, [];
            Throw: Plain, [Throwable];
            ThrowNew: Plain, [ThrowableClass];
            DefineClass: Plain, [Unchecked, ObjectOrNull];
            FindClass: Plain, [ClassName];
            GetSuperclass | GetModule | RegisterNatives | UnregisterNatives: Plain, [AnyClass];
            IsAssignableFrom: Plain, [AnyClass, AnyClass];
            AllocObject | GetMethodID | GetStaticMethodID | GetFieldID | GetStaticFieldID: Plain, [Class];
            FromReflectedMethod | FromReflectedField | GetObjectClass | MonitorEnter: Plain, [Object];
            ToReflectedMethod: Plain, [AnyClass, AnyMethod];
            ToReflectedField: Plain, [AnyClass, AnyField];
            NewLocalRef | NewGlobalRef | NewWeakGlobalRef | IsVirtualThread: Plain, [ObjectOrNull];
            GetDirectBufferAddress | GetDirectBufferCapacity: Plain, [ObjectOrNull];
            IsInstanceOf: Plain, [ObjectOrNull, AnyClass];
            IsSameObject: CleansUp, [ObjectOrNull, ObjectOrNull];
            PushLocalFrame: CleansUp, [];
            PopLocalFrame: CleansUp, [ObjectOrNull];
            DeleteLocalRef: CleansUp, [LocalOrNull];
            DeleteGlobalRef: CleansUp, [GlobalOrNull];
            DeleteWeakGlobalRef: CleansUp, [WeakOrNull];
            MonitorExit: CleansUp, [Object];
            GetStringLength | GetStringUTFLength | GetStringUTFLengthAsLong: Plain, [Text];
            GetStringRegion | GetStringUTFRegion: Plain, [Text];
            GetStringChars: Lends(Chars), [Text];
            GetStringUTFChars: Lends(Utf), [Text];
            GetStringCritical: Lends(CriticalChars), [Text];
            ReleaseStringChars: Releases(Chars), [Text];
            ReleaseStringUTFChars: Releases(Utf), [Text];
            ReleaseStringCritical: Releases(CriticalChars), [Text];
            GetArrayLength: Plain, [Array];
            NewObjectArray: Plain, [Unchecked, AnyClass, ObjectOrNull];
            GetObjectArrayElement: Plain, [ObjectArray];
            SetObjectArrayElement: Plain, [ObjectArray, Unchecked, ObjectOrNull];
            GetPrimitiveArrayCritical: Lends(CriticalElements), [PrimitiveArray(None)];
            ReleasePrimitiveArrayCritical: Releases(CriticalElements), [PrimitiveArray(None), Unchecked, ReleaseMode];
        }
    }

    fn add_calls(&mut self) {
        use Parameter::{Class, Object};

        let families: [(_, _, _, &[_]); _] = [
            (slot!(CallObjectMethod), "", Invocation::Virtual, &[Object]),
            (slot!(CallNonvirtualObjectMethod), "Nonvirtual", Invocation::Nonvirtual, &[Object, Class]),
            (slot!(CallStaticObjectMethod), "Static", Invocation::Static, &[Class]),
        ];
        for (offset, (suffix, form)) in
            [("", Form::Variadic), ("V", Form::List), ("A", Form::Values)].into_iter().enumerate()
        {
            let role = Role::Calls(Invocation::Constructor, form);
            self.set(slot!(NewObject), offset, format!("NewObject{suffix}"), role, &[Class]);
            for (first, kind, invocation, parameters) in families {
                for (index, (result, _)) in TYPES.into_iter().enumerate() {
                    let name = format!("Call{kind}{result}Method{suffix}");
                    self.set(first, 3 * index + offset, name, Role::Calls(invocation, form), parameters);
                }
            }
        }
    }

    fn add_fields(&mut self) {
        use Parameter::{Class, Object, ObjectOrNull, Unchecked};

        let families = [
            (slot!(GetObjectField), slot!(SetObjectField), "", Object),
            (slot!(GetStaticObjectField), slot!(SetStaticObjectField), "Static", Class),
        ];
        for (getters, setters, kind, holder) in families {
            for (index, &(name, basic_type)) in TYPES[..9].iter().enumerate() {
                let role = Role::AccessesField { is_static: !kind.is_empty(), basic_type };
                let value = if basic_type == BasicType::Reference { ObjectOrNull } else { Unchecked };
                self.set(getters, index, format!("Get{kind}{name}Field"), role, &[holder]);
                self.set(setters, index, format!("Set{kind}{name}Field"), role, &[holder, Unchecked, value]);
            }
        }
    }

    fn add_arrays(&mut self) {
        let (lends, releases) = (Role::Lends(Content::Elements), Role::Releases(Content::Elements));
        for (index, &(name, basic_type)) in TYPES[1..9].iter().enumerate() {
            let array = Parameter::PrimitiveArray(Some(basic_type));
            let released = [array, Parameter::Unchecked, Parameter::ReleaseMode];
            self.set(slot!(NewBooleanArray), index, format!("New{name}Array"), Role::Plain, &[]);
            self.set(slot!(GetBooleanArrayRegion), index, format!("Get{name}ArrayRegion"), Role::Plain, &[array]);
            self.set(slot!(SetBooleanArrayRegion), index, format!("Set{name}ArrayRegion"), Role::Plain, &[array]);
            self.set(slot!(GetBooleanArrayElements), index, format!("Get{name}ArrayElements"), lends, &[array]);
            let release = format!("Release{name}ArrayElements");
            self.set(slot!(ReleaseBooleanArrayElements), index, release, releases, &released);
        }
    }
}

/// By their slots. The reserved ones have no name.
pub(super) fn all() -> Vec<Function> {
    let mut functions = Functions(vec![Function::default(); LENGTH]);
    functions.add_singles();
    functions.add_calls();
    functions.add_fields();
    functions.add_arrays();
    functions.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_is_described_in_its_own_slot() {
        let all = all();
        assert_eq!((0..LENGTH).filter(|&slot| all[slot].name.is_empty()).collect::<Vec<_>>(), [0, 1, 2, 3]);
        assert_eq!(all[slot!(CallNonvirtualVoidMethodA).0].name, "CallNonvirtualVoidMethodA");
        assert_eq!(all[slot!(SetStaticDoubleField).0].name, "SetStaticDoubleField");
        assert_eq!(all[slot!(ReleaseCharArrayElements).0].name, "ReleaseCharArrayElements");
    }
}

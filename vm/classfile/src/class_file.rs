//! A parsed class file (JVMS 4), as plain data that borrows from the bytes.
//!
//! A `u16` that names something is an index into the constant pool, checked to be of the right kind unless its comment
//! says otherwise.

use crate::table::{Table, Tables, entries};
use crate::{AccessFlags, ConstantPool};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

/// The major versions at which the rules change.
impl Version {
    pub const JAVA_1: u16 = 45;
    pub const JAVA_1_4: u16 = 48;
    pub const JAVA_5: u16 = 49;
    pub const JAVA_6: u16 = 50;
    pub const JAVA_7: u16 = 51;
    pub const JAVA_8: u16 = 52;
    pub const JAVA_9: u16 = 53;
    pub const JAVA_11: u16 = 55;
    pub const JAVA_12: u16 = 56;
    pub const JAVA_16: u16 = 60;
    pub const JAVA_17: u16 = 61;

    /// The minor version of a class that depends on preview features.
    pub const PREVIEW_MINOR: u16 = 0xffff;
}

#[derive(Clone, Debug, Default)]
pub struct ClassFile<'a> {
    pub version: Version,
    pub constant_pool: ConstantPool<'a>,
    /// Here and in members, undefined bits are cleared, and a `Synthetic` attribute sets `SYNTHETIC`.
    pub access_flags: AccessFlags,
    pub this_class: u16,
    /// `None` only in `java/lang/Object`.
    pub super_class: Option<u16>,
    pub interfaces: Table<'a, u16>,
    pub fields: Vec<Field<'a>>,
    pub methods: Vec<Method<'a>>,

    pub source_file: Option<u16>,
    pub source_debug_extension: Option<&'a [u8]>,
    pub signature: Option<u16>,
    pub annotations: Annotations<'a>,
    /// Empty if the entries enclose one another in a circle.
    pub inner_classes: Table<'a, InnerClass>,
    pub enclosing_method: Option<EnclosingMethod>,
    pub bootstrap_methods: Vec<BootstrapMethod<'a>>,
    pub nest_host: Option<u16>,
    pub nest_members: Table<'a, u16>,
    /// `Some` if the class is sealed.
    pub permitted_subclasses: Option<Table<'a, u16>>,
    /// `Some` if the class has a `Record` attribute.
    pub record_components: Option<Vec<RecordComponent<'a>>>,
}

impl<'a> ClassFile<'a> {
    /// The name of the class, in internal form.
    pub fn name(&self) -> &'a [u8] {
        self.constant_pool.class_name(self.this_class).unwrap_or_default()
    }

    pub fn super_name(&self) -> Option<&'a [u8]> {
        self.constant_pool.class_name(self.super_class?)
    }

    pub fn interface_names(&self) -> impl Iterator<Item = &'a [u8]> {
        self.interfaces.iter().filter_map(|index| self.constant_pool.class_name(index))
    }

    /// The text at an index that the parser has checked, such as a member's name.
    #[inline]
    pub fn utf8(&self, index: u16) -> &'a [u8] {
        self.constant_pool.utf8(index).unwrap_or_default()
    }
}

/// The bodies of attributes, unchecked, as reflection wants them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Annotations<'a> {
    /// `RuntimeVisibleAnnotations`.
    pub visible: Option<&'a [u8]>,
    /// `RuntimeVisibleTypeAnnotations`.
    pub visible_type: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct Field<'a> {
    pub access_flags: AccessFlags,
    pub name: u16,
    pub descriptor: u16,
    /// Only static fields have one, and it suits their type.
    pub constant_value: Option<u16>,
    pub signature: Option<u16>,
    pub annotations: Annotations<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct Method<'a> {
    pub access_flags: AccessFlags,
    pub name: u16,
    pub descriptor: u16,
    /// `None` if the method is abstract or native.
    pub code: Option<Code<'a>>,
    /// The classes of the `throws` clause.
    pub exceptions: Table<'a, u16>,
    pub parameters: Option<Table<'a, MethodParameter>>,
    pub signature: Option<u16>,
    pub annotations: Annotations<'a>,
    /// The body of `RuntimeVisibleParameterAnnotations`, unchecked.
    pub parameter_annotations: Option<&'a [u8]>,
    /// The body of `AnnotationDefault`, unchecked.
    pub annotation_default: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub exception_table: Table<'a, ExceptionHandler>,
    pub line_numbers: Tables<'a, LineNumber>,
    pub local_variables: Tables<'a, LocalVariable>,
    /// From `LocalVariableTypeTable`, where `descriptor` is a generic signature.
    pub local_variable_types: Tables<'a, LocalVariable>,
    /// The body of `StackMapTable`, which only the verifier checks.
    pub stack_map_table: Option<&'a [u8]>,
}

impl Code<'_> {
    /// The exception table, in order of priority.
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = Handler> + Clone {
        self.exception_table.iter().map(Handler::from)
    }
}

/// An entry of an exception table, with room for code that has grown past 64 KiB by inlining subroutines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Handler {
    pub start: u32,
    /// Exclusive.
    pub end: u32,
    pub handler: u32,
    /// 0 catches everything.
    pub catch_type: u16,
}

impl Handler {
    #[inline]
    pub const fn covers(&self, bci: u32) -> bool {
        self.start <= bci && bci < self.end
    }
}

impl From<ExceptionHandler> for Handler {
    fn from(entry: ExceptionHandler) -> Self {
        let ExceptionHandler { start_pc, end_pc, handler_pc, catch_type } = entry;
        Self { start: start_pc.into(), end: end_pc.into(), handler: handler_pc.into(), catch_type }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BootstrapMethod<'a> {
    pub method_handle: u16,
    pub arguments: Table<'a, u16>,
}

#[derive(Clone, Debug, Default)]
pub struct RecordComponent<'a> {
    pub name: u16,
    pub descriptor: u16,
    pub signature: Option<u16>,
    pub annotations: Annotations<'a>,
}

entries! {
    pub struct ExceptionHandler {
        pub start_pc: u16,
        pub end_pc: u16,
        pub handler_pc: u16,
        /// 0 catches everything.
        pub catch_type: u16,
    }

    pub struct LineNumber {
        pub start_pc: u16,
        pub line_number: u16,
    }

    pub struct LocalVariable {
        pub start_pc: u16,
        pub length: u16,
        pub name: u16,
        pub descriptor: u16,
        pub index: u16,
    }

    pub struct MethodParameter {
        /// Unchecked, because it is reflection that reports a bad one. 0 if the parameter has no name.
        pub name: u16,
        pub access_flags: u16,
    }

    pub struct InnerClass {
        pub inner_class: u16,
        /// 0 unless the class is a member of another.
        pub outer_class: u16,
        /// 0 if the class is anonymous.
        pub inner_name: u16,
        /// As the class file has them.
        pub access_flags: u16,
    }

    pub struct EnclosingMethod {
        pub class: u16,
        /// A `NameAndType`, or 0 if the class is in an initialiser.
        pub method: u16,
    }
}

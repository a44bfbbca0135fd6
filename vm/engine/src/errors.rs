//! The classes of the errors and exceptions that the VM throws, and the error of a VM that cannot start.

use std::fmt;

/// A throwable class of the boot loader, by its internal name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub &'static str);

macro_rules! errors {
    ($($constant:ident $name:literal,)*) => {
        impl Error {
            $(pub const $constant: Self = Self(concat!("java/lang/", $name));)*
        }
    };
}

errors! {
    ABSTRACT_METHOD "AbstractMethodError",
    ARITHMETIC "ArithmeticException",
    ARRAY_INDEX_OUT_OF_BOUNDS "ArrayIndexOutOfBoundsException",
    ARRAY_STORE "ArrayStoreException",
    CLASS_CAST "ClassCastException",
    CLASS_CIRCULARITY "ClassCircularityError",
    CLASS_FORMAT "ClassFormatError",
    CLASS_NOT_FOUND "ClassNotFoundException",
    CLONE_NOT_SUPPORTED "CloneNotSupportedException",
    EXCEPTION_IN_INITIALIZER "ExceptionInInitializerError",
    ILLEGAL_ACCESS "IllegalAccessException",
    ILLEGAL_ACCESS_ERROR "IllegalAccessError",
    ILLEGAL_ARGUMENT "IllegalArgumentException",
    ILLEGAL_MONITOR_STATE "IllegalMonitorStateException",
    ILLEGAL_STATE "IllegalStateException",
    ILLEGAL_THREAD_STATE "IllegalThreadStateException",
    INCOMPATIBLE_CLASS_CHANGE "IncompatibleClassChangeError",
    INSTANTIATION "InstantiationException",
    INSTANTIATION_ERROR "InstantiationError",
    INTERNAL "InternalError",
    INTERRUPTED "InterruptedException",
    LINKAGE "LinkageError",
    NEGATIVE_ARRAY_SIZE "NegativeArraySizeException",
    NO_CLASS_DEF_FOUND "NoClassDefFoundError",
    NO_SUCH_FIELD "NoSuchFieldError",
    NO_SUCH_METHOD "NoSuchMethodError",
    NULL_POINTER "NullPointerException",
    OUT_OF_MEMORY "OutOfMemoryError",
    SECURITY "SecurityException",
    STRING_INDEX_OUT_OF_BOUNDS "StringIndexOutOfBoundsException",
    UNSATISFIED_LINK "UnsatisfiedLinkError",
    UNSUPPORTED_OPERATION "UnsupportedOperationException",
    VIRTUAL_MACHINE_ERROR "VirtualMachineError",
}

/// Why a VM could not start.
#[derive(Debug)]
pub struct StartError(pub String);

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for StartError {}

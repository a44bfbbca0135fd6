//! Why a class file is refused.

use std::fmt;

/// The subclass of `LinkageError` to throw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    ClassFormat,
    UnsupportedClassVersion,
    NoClassDefFound,
    Verify,
}

impl ErrorKind {
    /// The name of the Java class, in internal form.
    pub const fn class_name(self) -> &'static str {
        match self {
            Self::ClassFormat => "java/lang/ClassFormatError",
            Self::UnsupportedClassVersion => "java/lang/UnsupportedClassVersionError",
            Self::NoClassDefFound => "java/lang/NoClassDefFoundError",
            Self::Verify => "java/lang/VerifyError",
        }
    }
}

/// A Java error and its message.
// Boxed, so that the many small `Result`s of the parser stay in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    pub fn message(&self) -> &str {
        &self.0.1
    }
}

/// Reads as `Throwable.toString` does.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind().class_name().replace('/', "."), self.message())
    }
}

impl std::error::Error for Error {}

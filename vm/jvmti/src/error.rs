//! `jvmtiError`

use bromo_engine::debugging::FrameError;
use bromo_engine::redefinition::Refusal;
use bromo_engine::{JavaResult, Thread};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Code(pub i32);

pub(crate) type Outcome<T = ()> = Result<T, Code>;

macro_rules! codes {
    ($($name:ident = $number:literal,)*) => {
        impl Code {
            $(pub const $name: Self = Self($number);)*

            /// As `jvmti.h` has it.
            pub fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some(concat!("JVMTI_ERROR_", stringify!($name))),)*
                    _ => None,
                }
            }
        }
    };
}

codes! {
    NONE = 0,
    INVALID_THREAD = 10,
    INVALID_THREAD_GROUP = 11,
    INVALID_PRIORITY = 12,
    THREAD_NOT_SUSPENDED = 13,
    THREAD_SUSPENDED = 14,
    THREAD_NOT_ALIVE = 15,
    INVALID_OBJECT = 20,
    INVALID_CLASS = 21,
    CLASS_NOT_PREPARED = 22,
    INVALID_METHODID = 23,
    INVALID_LOCATION = 24,
    INVALID_FIELDID = 25,
    INVALID_MODULE = 26,
    NO_MORE_FRAMES = 31,
    OPAQUE_FRAME = 32,
    TYPE_MISMATCH = 34,
    INVALID_SLOT = 35,
    DUPLICATE = 40,
    NOT_FOUND = 41,
    INVALID_MONITOR = 50,
    NOT_MONITOR_OWNER = 51,
    INTERRUPT = 52,
    INVALID_CLASS_FORMAT = 60,
    CIRCULAR_CLASS_DEFINITION = 61,
    FAILS_VERIFICATION = 62,
    UNSUPPORTED_REDEFINITION_METHOD_ADDED = 63,
    UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED = 64,
    INVALID_TYPESTATE = 65,
    UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED = 66,
    UNSUPPORTED_REDEFINITION_METHOD_DELETED = 67,
    UNSUPPORTED_VERSION = 68,
    NAMES_DONT_MATCH = 69,
    UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED = 70,
    UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED = 71,
    UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED = 72,
    UNSUPPORTED_OPERATION = 73,
    UNMODIFIABLE_CLASS = 79,
    UNMODIFIABLE_MODULE = 80,
    NOT_AVAILABLE = 98,
    MUST_POSSESS_CAPABILITY = 99,
    NULL_POINTER = 100,
    ABSENT_INFORMATION = 101,
    INVALID_EVENT_TYPE = 102,
    ILLEGAL_ARGUMENT = 103,
    NATIVE_METHOD = 104,
    CLASS_LOADER_UNSUPPORTED = 106,
    OUT_OF_MEMORY = 110,
    ACCESS_DENIED = 111,
    WRONG_PHASE = 112,
    INTERNAL = 113,
    UNATTACHED_THREAD = 115,
    INVALID_ENVIRONMENT = 116,
}

/// Fails with `code` unless the condition holds.
pub(crate) fn require(condition: bool, code: Code) -> Outcome {
    if condition { Ok(()) } else { Err(code) }
}

/// The interface has no exceptions. One that the agent had pending stays so.
pub(crate) fn or_code<'s, T>(
    thread: &mut Thread<'s>,
    code: Code,
    work: impl FnOnce(&mut Thread<'s>) -> JavaResult<T>,
) -> Outcome<T> {
    keeping_exception(thread, work).map_err(|_| code)
}

/// Runs `work` with no exception pending, and drops any that it leaves.
pub(crate) fn keeping_exception<'s, T>(thread: &mut Thread<'s>, work: impl FnOnce(&mut Thread<'s>) -> T) -> T {
    let pending = thread.take_exception();
    let result = work(thread);
    thread.take_exception();
    if let Some(exception) = pending {
        thread.throw_object(exception);
    }
    result
}

impl From<Outcome> for Code {
    fn from(outcome: Outcome) -> Self {
        outcome.err().unwrap_or(Self::NONE)
    }
}

impl From<Refusal> for Code {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unmodifiable => Self::UNMODIFIABLE_CLASS,
            Refusal::Unlinkable => Self::INVALID_CLASS,
            Refusal::OutOfMetadata => Self::OUT_OF_MEMORY,
            Refusal::Malformed => Self::INVALID_CLASS_FORMAT,
            Refusal::Unverifiable => Self::FAILS_VERIFICATION,
            Refusal::MethodAdded => Self::UNSUPPORTED_REDEFINITION_METHOD_ADDED,
            Refusal::FieldsChanged => Self::UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED,
            Refusal::HierarchyChanged => Self::UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED,
            Refusal::MethodDeleted => Self::UNSUPPORTED_REDEFINITION_METHOD_DELETED,
            Refusal::UnsupportedVersion => Self::UNSUPPORTED_VERSION,
            Refusal::OtherName => Self::NAMES_DONT_MATCH,
            Refusal::ModifiersChanged => Self::UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED,
            Refusal::MethodModifiersChanged => Self::UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED,
            Refusal::AttributeChanged => Self::UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED,
        }
    }
}

impl From<FrameError> for Code {
    fn from(error: FrameError) -> Self {
        match error {
            FrameError::NoFrame => Self::NO_MORE_FRAMES,
            FrameError::Opaque => Self::OPAQUE_FRAME,
            FrameError::NoLocal | FrameError::Dropped => Self::INVALID_SLOT,
            FrameError::WrongType => Self::TYPE_MISMATCH,
            FrameError::OutOfMemory | FrameError::NotAllocated(_) => Self::OUT_OF_MEMORY,
        }
    }
}

//! What can be wrong with a method, and how HotSpot words it.

use super::types::Type;
use crate::reader::Truncated;
use crate::{BasicType, ErrorKind};

/// Why the verification of a method stopped.
pub(super) enum Failure<E> {
    Problem(Problem),
    Load(E),
}

impl<E> From<Problem> for Failure<E> {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

/// What an instruction needs a value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Operand,
    Argument,
    Receiver,
    FieldOwner,
    FieldValue,
    Thrown,
    Result,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    // Static constraints (JVMS 4.9.1).
    BadInstruction,
    BadBranchTarget(u32),
    NonzeroPadding,
    UnsortedSwitch,
    BadLocalIndex,
    BadConstantIndex(u16),
    BadConstantType(u16),
    NewOfArray,
    TooManyDimensions,
    BadDimensionCount(u8),
    CallToInternalMethod,
    BadInterfaceCount,
    NonzeroInterfaceOperand,
    NonzeroDynamicOperands,
    BadHandler(&'static str, u32),
    BadVariableRange(&'static str, u16),
    CatchOfNonThrowable(u32),

    // Structural constraints (JVMS 4.9.2).
    StackUnderflow,
    StackOverflow,
    SplitValue,
    BadValue { role: Role, found: Type, expected: Type },
    NotAnArray(Option<BasicType>),
    BadLocal { index: u16, found: Type, expected: Type },
    UnexpectedResult,
    MissingResult,
    ReturnBeforeSuper,
    FallsOffEnd,
    InitOfInitialized,
    WrongInit,
    BadSpecialClass,
    IndirectSuperinterface,
    ProtectedAccess,

    // Type checking.
    MalformedStackMap(&'static str),
    UnfitStackMap(&'static str),
    BadFrameOffset,
    NoFrameAfterJump,
    NoFrameAtTarget(u32),
    FrameMismatch,
    FrameMismatchAtTarget(u32),
    FrameMismatchAtHandler(u32),

    // Type inference.
    StackHeightsDiffer(u16, u16),
    StackTypesDiffer,
    RecursiveSubroutine,
    BadReturnFromSubroutine,
    ManyReturnsFromSubroutine,
    TooComplex,
}

impl From<Truncated> for Problem {
    fn from(_: Truncated) -> Self {
        Self::MalformedStackMap("access beyond the end of attribute")
    }
}

impl Problem {
    pub fn kind(self) -> ErrorKind {
        match self {
            Self::BadHandler(..) | Self::BadVariableRange(..) | Self::MalformedStackMap(_) | Self::UnfitStackMap(_) => {
                ErrorKind::ClassFormat
            }
            _ => ErrorKind::Verify,
        }
    }

    /// HotSpot gives a class of version 50 no second chance if its stack maps cannot even be read.
    pub fn allows_fallback(self) -> bool {
        !matches!(self, Self::MalformedStackMap(_))
    }

    /// The words of HotSpot's type checker, for an instruction of `class` called `mnemonic`.
    pub fn checker_message(self, class: &str, mnemonic: &str) -> String {
        let text = match self {
            Self::BadInstruction => "Bad instruction",
            Self::NonzeroPadding => "Nonzero padding byte in lookupswitch or tableswitch",
            Self::UnsortedSwitch => "Bad lookupswitch instruction",
            Self::BadLocalIndex if mnemonic.contains("store") => "Local variable table overflow",
            Self::BadLocalIndex => "Illegal local variable number",
            Self::BadConstantIndex(index) => &format!("Illegal constant pool index {index} in class {class}"),
            Self::BadConstantType(index) => &format!("Illegal type at constant pool entry {index} in class {class}"),
            Self::NewOfArray => "Illegal new instruction",
            Self::TooManyDimensions => "Illegal anewarray instruction, array has more than 255 dimensions",
            Self::BadDimensionCount(count) => &format!("Illegal dimension in multianewarray instruction: {count}"),
            Self::CallToInternalMethod => "Illegal call to internal method",
            Self::BadInterfaceCount => "Inconsistent args count operand in invokeinterface",
            Self::NonzeroInterfaceOperand => "Fourth operand byte of invokeinterface must be zero",
            Self::NonzeroDynamicOperands => "Third and fourth operand bytes of invokedynamic must be zero",
            Self::BadHandler(item, bci) => &format!("Illegal exception table {item} {bci}"),
            Self::BadVariableRange(item, value) => &format!("Illegal local variable table {item} {value}"),
            Self::CatchOfNonThrowable(bci) => {
                &format!("Catch type is not a subclass of Throwable in exception handler {bci}")
            }
            Self::StackUnderflow => "Operand stack underflow",
            Self::StackOverflow => "Operand stack overflow",
            Self::BadValue { role: Role::Result, .. } => "Bad return type",
            Self::BadValue { role: Role::FieldOwner, .. } if mnemonic == "putfield" => {
                "Bad type on operand stack in putfield"
            }
            Self::BadValue { .. } | Self::SplitValue => "Bad type on operand stack",
            Self::NotAnArray(_) => &format!("Bad type on operand stack in {mnemonic}"),
            Self::BadLocal { .. } => "Bad local variable type",
            Self::UnexpectedResult => "Method does not expect a return value",
            Self::MissingResult => "Method expects a return value",
            Self::ReturnBeforeSuper => "Constructor must call super() or this() before return",
            Self::FallsOffEnd => "Control flow falls through code end",
            Self::InitOfInitialized => "Bad operand type when invoking <init>",
            Self::WrongInit => "Call to wrong <init> method",
            Self::BadSpecialClass => {
                "Bad invokespecial instruction: current class isn't assignable to reference class."
            }
            Self::IndirectSuperinterface => {
                "Bad invokespecial instruction: interface method reference is in an indirect superinterface."
            }
            Self::ProtectedAccess if mnemonic == "invokespecial" => "Bad access to protected <init> method",
            Self::ProtectedAccess => &format!("Bad access to protected data in {mnemonic}"),
            Self::MalformedStackMap(what) | Self::UnfitStackMap(what) => &format!("StackMapTable format error: {what}"),
            Self::BadFrameOffset => "StackMapTable error: bad offset",
            Self::NoFrameAfterJump => "Expecting a stack map frame",
            Self::BadBranchTarget(bci) | Self::NoFrameAtTarget(bci) => {
                &format!("Expecting a stackmap frame at branch target {}", bci as i32)
            }
            Self::FrameMismatch => "Instruction type does not match stack map",
            Self::FrameMismatchAtTarget(bci) => &format!("Inconsistent stackmap frames at branch target {bci}"),
            Self::FrameMismatchAtHandler(bci) => {
                &format!("Stack map does not match the one at exception handler {bci}")
            }
            Self::StackHeightsDiffer(a, b) => &format!("Inconsistent stack height {a} != {b}"),
            Self::StackTypesDiffer => "Mismatched stack types",
            Self::RecursiveSubroutine => "Recursive call to jsr entry",
            Self::BadReturnFromSubroutine => "Illegal return from subroutine",
            Self::ManyReturnsFromSubroutine => "Multiple returns to single jsr",
            Self::TooComplex => "Method is too complex to verify",
        };
        text.into()
    }

    /// The words of HotSpot's older verifier, where they differ from the type checker's.
    pub fn inference_message(self) -> Option<String> {
        let text = match self {
            Self::BadInstruction => "Illegal instruction found",
            Self::BadBranchTarget(_) => "Illegal target of jump or branch",
            Self::NonzeroPadding => "Non zero padding bytes in switch",
            Self::UnsortedSwitch => "Unsorted lookup switch",
            Self::BadLocalIndex => "Illegal local variable number",
            Self::BadConstantIndex(_) => "Illegal constant pool index",
            Self::BadConstantType(_) => "Illegal type in constant pool",
            Self::NewOfArray => "Illegal creation of multi-dimensional array",
            Self::TooManyDimensions => "Array with too many dimensions",
            Self::BadDimensionCount(_) => "Illegal dimension argument",
            Self::BadInterfaceCount => "Inconsistent args_size for invokeinterface",
            Self::BadHandler("handler_pc", _) => "Illegal exception table handler",
            Self::BadHandler(..) => "Illegal exception table range",
            Self::CatchOfNonThrowable(_) => "catch_type not a subclass of Throwable",
            Self::StackUnderflow => "Unable to pop operand off an empty stack",
            Self::StackOverflow => "Stack size too large",
            Self::SplitValue => "Attempt to split long or double on the stack",
            Self::BadValue { role, found, expected } => return Some(bad_value(role, found, expected)),
            Self::NotAnArray(None) => "Expecting to find array on stack",
            Self::NotAnArray(Some(BasicType::Byte)) => "Expecting to find array of bytes or Booleans on stack",
            Self::NotAnArray(Some(BasicType::Reference)) => "Expecting to find array of objects or arrays on stack",
            Self::NotAnArray(Some(element)) => &format!("Expecting to find array of {}s on stack", element.name()),
            Self::BadLocal { index, found, expected } => return Some(bad_local(index.into(), found, expected)),
            Self::UnexpectedResult | Self::MissingResult => "Wrong return type in function",
            Self::ReturnBeforeSuper => "Constructor must call super() or this()",
            Self::FallsOffEnd => "Falling off the end of the code",
            Self::InitOfInitialized => "Expecting to find unitialized object on stack",
            Self::WrongInit => "Call to wrong initialization method",
            Self::BadSpecialClass | Self::IndirectSuperinterface => "Illegal use of nonvirtual function call",
            Self::ProtectedAccess => "Bad access to protected data",
            _ => return None,
        };
        Some(text.into())
    }
}

fn bad_value(role: Role, found: Type, expected: Type) -> String {
    let sought = match (expected, role) {
        (Type::Int, _) => "integer",
        (Type::Float, _) => "float",
        (Type::Long, _) => "long",
        (Type::Double, _) => "double",
        _ if !found.is_initialized_reference() => "object/array",
        (_, Role::Operand) => "object",
        (_, Role::Argument) => return "Incompatible argument to function".into(),
        (_, Role::Receiver) => return "Incompatible object argument for function call".into(),
        (_, Role::FieldOwner) => return "Incompatible type for getting or setting field".into(),
        (_, Role::FieldValue) => return "Bad type in putfield/putstatic".into(),
        (_, Role::Thrown) => return "Can only throw Throwable objects".into(),
        (_, Role::Result) => return "Wrong return type in function".into(),
    };
    format!("Expecting to find {sought} on stack")
}

fn bad_local(index: u32, found: Type, expected: Type) -> String {
    match (found, expected.is_category2()) {
        (Type::Top, false) => format!("Accessing value from uninitialized register {index}"),
        (Type::Top, true) => format!("Accessing value from uninitialized register pair {index}/{}", index + 1),
        (Type::ReturnAddress(_), false) => format!("Cannot load return address from register {index}"),
        (_, false) => format!("Register {index} contains wrong type"),
        (_, true) => format!("Register pair {index}/{} contains wrong type", index + 1),
    }
}

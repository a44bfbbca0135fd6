//! Methods, split into the stable record that calls go through and the body that frames name.

use std::fmt;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering};

use bromo_classfile::{Handler, LineNumber, LocalVariable, MethodParameter, flow};

use crate::{
    AccessFlags, AtomicMeta, BasicType, Cell, ClassId, CodeAddress, GroupId, Meta, Pool, Profile, Reflective, Slice,
    Symbol, Version,
};

pub type MethodId = Meta<Method>;
pub type BodyId = Meta<Body>;
/// An index into a body's bytecode.
pub type Bci = u32;

#[repr(C)]
pub struct Method {
    /// Where a call goes, in whichever tier is best now. First, so that a call is `call [method]`.
    pub entry: AtomicU64,
    pub body: AtomicMeta<Body>,
    /// Unoptimised code takes one off for each call and back edge, and reports when it falls below zero.
    pub countdown: AtomicI32,
    pub profile: AtomicMeta<Profile>,
    /// For a native method, the engine's record of what it is bound to.
    pub binding: AtomicU32,
    pub name: Symbol,
    pub descriptor: Symbol,
}

impl Method {
    pub fn new(name: Symbol, descriptor: Symbol, entry: CodeAddress) -> Self {
        Self {
            entry: AtomicU64::new(entry.0.into()),
            body: AtomicMeta::default(),
            countdown: AtomicI32::new(0),
            profile: AtomicMeta::default(),
            binding: AtomicU32::new(0),
            name,
            descriptor,
        }
    }

    /// Unless it has a frame or its [anchor](Body::anchor) is held, a body is good only until the next safepoint.
    #[inline]
    pub fn body(&self) -> BodyId {
        self.body.load().expect("a method has a body before its class is published")
    }

    #[inline]
    pub fn class(&self) -> ClassId {
        self.body().class
    }

    #[inline]
    pub fn flags(&self) -> AccessFlags {
        self.body().flags
    }

    pub fn entry(&self) -> CodeAddress {
        CodeAddress(self.entry.load(Ordering::Acquire) as u32)
    }

    pub fn set_entry(&self, entry: CodeAddress) {
        self.entry.store(entry.0.into(), Ordering::Release);
    }

    pub fn is_constructor(&self) -> bool {
        self.name.is("<init>")
    }
}

/// One version of a method.
///
/// Before a method first runs, the engine *prepares* it: subroutines are inlined, and each `invokedynamic` gets its
/// index into `call_sites` in its last two bytes (little-endian). Code generators see only prepared bodies.
#[derive(Clone)]
#[repr(C)]
pub struct Body {
    pub code: Slice<u8>,
    /// The pool's links again, a load nearer to the interpreter.
    pub links: Slice<AtomicU64>,
    pub pool: Meta<Pool>,
    pub method: MethodId,
    pub class: ClassId,
    pub max_locals: u16,
    pub max_stack: u16,
    /// Slots taken by the arguments, the receiver included.
    pub argument_slots: u16,
    pub flags: AccessFlags,
    pub annotations: Annotations,
    /// [`Body::NOT_IN_VTABLE`] for methods that are never dispatched through one.
    pub vtable_index: u16,
    pub result: BasicType,
    pub polymorphic: Option<Polymorphic>,
    pub is_prepared: bool,
    /// A [`CallLink`](crate::CallLink) for each `invokedynamic` instruction.
    pub call_sites: Slice<AtomicU64>,
    pub handlers: Slice<Handler>,
    pub lines: Slice<LineNumber>,
    pub attributes: Option<Meta<MethodAttributes>>,
}

impl Body {
    pub const NOT_IN_VTABLE: u16 = u16::MAX;

    /// Whether its class has been redefined since. Its frames go on, but no new call reaches it.
    pub fn is_obsolete(&self) -> bool {
        self.method.body().pool != self.pool
    }

    /// Whether a redefinition has deleted its method, which then only throws.
    pub fn is_deleted(&self) -> bool {
        self.code.is_empty() && !self.flags.is_native() && !self.flags.is_abstract()
    }

    /// The redefinition that has made it, if one has.
    #[inline]
    pub fn version(&self) -> Option<Meta<Version>> {
        // Most classes have none, and their pools need not be touched.
        self.class.version.load().and_then(|_| self.pool.version.load())
    }

    /// The group that it is freed with.
    pub fn group(&self) -> GroupId {
        self.version().map_or(self.class.group, |version| version.group)
    }

    /// The cell whose object keeps it in memory. `None` if it stays for good.
    #[inline]
    pub fn anchor(&self) -> Option<Cell> {
        self.version().map(|version| version.anchor).or(self.class.is_unloadable.then_some(self.class.mirror))
    }

    pub fn source_file(&self) -> Option<Symbol> {
        self.version().map(|version| version.attributes).or(self.class.attributes)?.source_file
    }

    /// The body as the dataflow analyses take it.
    pub fn flow_body<'a>(&self) -> flow::Body<'a> {
        flow::Body {
            code: self.code.items(),
            handlers: self.handlers.items(),
            max_locals: self.max_locals,
            max_stack: self.max_stack,
            is_static: self.flags.is_static(),
            descriptor: self.method.descriptor.bytes(),
            pool: self.pool.get(),
        }
    }

    /// The index that the class file has for `bci`. It differs once subroutines are inlined.
    pub fn original_bci(&self, bci: Bci) -> Bci {
        let original = self.attributes.and_then(|attributes| attributes.original_bcis.get(bci as usize).copied());
        original.map_or(bci, Bci::from)
    }

    pub fn line_at(&self, bci: Bci) -> Option<u16> {
        let bci = self.original_bci(bci);
        let exact = self.lines.iter().find(|line| Bci::from(line.start_pc) == bci);
        let before =
            || self.lines.iter().filter(|line| Bci::from(line.start_pc) < bci).max_by_key(|line| line.start_pc);
        exact.or_else(before).map(|line| line.line_number)
    }

    pub fn handlers_at(&self, bci: Bci) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| handler.covers(bci))
    }
}

/// The methods that the JDK's lambda forms call to reach another method. They have no frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Polymorphic {
    /// Jumps to `receiver.form.vmentry`, with the same arguments.
    InvokeBasic,
    /// This and the next three drop the last argument, a `MemberName`, and call what it names.
    LinkToStatic,
    LinkToSpecial,
    LinkToVirtual,
    LinkToInterface,
    /// Jumps to the downcall stub of its last argument, a `NativeEntryPoint`.
    LinkToNative,
}

/// The JDK's annotations that mean something to the VM. They count only in the JDK's own classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Annotations(pub u16);

impl Annotations {
    pub const FORCE_INLINE: Self = Self(1);
    pub const DONT_INLINE: Self = Self(1 << 1);
    pub const STABLE: Self = Self(1 << 2);
    pub const HIDDEN: Self = Self(1 << 3);
    pub const CALLER_SENSITIVE: Self = Self(1 << 4);
    pub const COMPILED_LAMBDA_FORM: Self = Self(1 << 5);
    pub const INTRINSIC_CANDIDATE: Self = Self(1 << 6);
    pub const RESERVED_STACK_ACCESS: Self = Self(1 << 7);
    pub const SCOPED: Self = Self(1 << 8);
    pub const CHANGES_CURRENT_THREAD: Self = Self(1 << 9);
    /// No class file has this. An agent has given code to a method that had none, so no intrinsic may take its place.
    pub const INSTRUMENTED: Self = Self(1 << 10);

    #[inline]
    pub fn has(self, annotation: Self) -> bool {
        self.0 & annotation.0 != 0
    }
}

/// The rarely read attributes of a method. Names and classes are indices into the body's pool.
#[derive(Clone, Default)]
#[repr(C)]
pub struct MethodAttributes {
    pub reflective: Reflective,
    pub parameter_annotations: Slice<u8>,
    pub annotation_default: Slice<u8>,
    pub exceptions: Slice<u16>,
    pub parameters: Slice<MethodParameter>,
    pub local_variables: Slice<LocalVariable>,
    /// For each byte of code whose subroutines were inlined, the index it came from.
    pub original_bcis: Slice<u16>,
    /// The body as it was before that.
    pub with_subroutines: Option<BodyId>,
    /// The `StackMapTable`, for an agent that asks for the class file. The boot loader's classes keep none.
    pub stack_map: Slice<u8>,
    /// The `LocalVariableTypeTable`, likewise.
    pub local_variable_types: Slice<LocalVariable>,
    pub has_parameters: bool,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}", self.class(), self.name)
    }
}

impl fmt::Display for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.method.fmt(f)
    }
}

//! Optimised code that has been installed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use bromo_layout::{Address, Bytes, Cell, ClassId, CodeAddress, MethodId};
use bromo_runtime::events::EntryPoint;
use bromo_runtime::{ObjectConstant, OsrEntry, VirtualId, VirtualObject};

use super::debug_info::{DebugInfo, Safepoint};
use super::{FoldedReference, PackedCode};

pub(crate) struct Optimized {
    pub method: MethodId,
    /// The loop header that it starts at, if it is for on-stack replacement.
    pub osr: Option<OsrEntry>,
    pub start: CodeAddress,
    pub size: Bytes,
    debug_info: DebugInfo,
    null_checks: Box<[(u32, u32)]>,
    /// Its own cells.
    pub objects: Box<[ObjectConstant]>,
    /// Where it has found them.
    pub folded: Box<[FoldedReference]>,
    /// The mirror cells of the unloadable classes that it may name.
    mirrors: Box<[Cell]>,
    /// The classes whose bytecode it was made from.
    pub sources: Box<[ClassId]>,
    /// A weak cell for an array of the objects of all its other cells. Its frames in the heap hold that array.
    pub anchor: OnceLock<Cell>,
    pub sample_count: SampleCount,
    /// No call leads to it any more. Its frames may go on.
    is_retired: AtomicBool,
    /// An assumption has failed, so its frames may not go on.
    is_broken: AtomicBool,
    /// It is broken, and each of its frames on a stack will deoptimise before it goes on.
    is_deoptimized: AtomicBool,
    /// How many stacks had a frame of it at the last collection.
    stacks: AtomicU32,
}

/// Keeps code in memory for the frames of one stack.
pub(crate) struct CodeInUse(&'static Optimized);

impl CodeInUse {
    /// The code has a frame.
    pub fn new(code: &'static Optimized) -> Self {
        code.stacks.fetch_add(1, Ordering::Relaxed);
        Self(code)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.0.cells()
    }
}

impl Drop for CodeInUse {
    fn drop(&mut self) {
        self.0.stacks.fetch_sub(1, Ordering::Relaxed);
    }
}

/// For provisional code, how many samples have found it.
#[derive(Default)]
pub(crate) struct SampleCount {
    pub samples: Option<AtomicU32>,
    pub is_requested: AtomicBool,
}

impl SampleCount {
    pub fn provisional() -> Self {
        Self { samples: Some(AtomicU32::new(0)), ..Self::default() }
    }
}

impl Optimized {
    pub fn entry_point(&self) -> EntryPoint {
        EntryPoint { body: self.method.body(), loop_header: self.osr.map(|osr| osr.bci) }
    }

    pub fn new(
        method: MethodId,
        osr: Option<OsrEntry>,
        start: CodeAddress,
        code: PackedCode,
        mirrors: Box<[Cell]>,
        sources: Box<[ClassId]>,
        sample_count: SampleCount,
    ) -> Self {
        Self {
            method,
            osr,
            start,
            size: Bytes(code.bytes.len()),
            debug_info: code.debug_info,
            null_checks: code.null_checks,
            objects: code.objects.into(),
            folded: Box::default(),
            mirrors,
            sources,
            sample_count,
            anchor: OnceLock::new(),
            is_retired: AtomicBool::new(false),
            is_broken: AtomicBool::new(false),
            is_deoptimized: AtomicBool::new(false),
            stacks: AtomicU32::new(0),
        }
    }

    /// `offset` is that of a return address.
    #[inline]
    pub fn safepoint(&self, offset: u32) -> Safepoint<'_> {
        self.debug_info.safepoint(offset).unwrap_or_else(|| panic!("{} has no safepoint at {offset:#x}", self.method))
    }

    /// The first safepoint from `offset` on, or else the last.
    pub fn safepoint_near(&self, offset: u32) -> Option<Safepoint<'_>> {
        self.debug_info.safepoint_near(offset)
    }

    pub fn virtual_object(&self, id: VirtualId) -> VirtualObject {
        self.debug_info.virtual_object(id)
    }

    /// Where to go on if the instruction at `pc` has faulted on null.
    pub fn null_check_target(&self, pc: Address) -> Option<CodeAddress> {
        let offset = (pc - self.start.address()).0 as u32;
        let index = self.null_checks.binary_search_by_key(&offset, |&(at, _)| at).ok()?;
        Some(self.start.plus(self.null_checks[index].1))
    }

    /// The cells whose objects must live while it has frames.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.objects.iter().map(|constant| constant.0).chain(self.mirrors.iter().copied())
    }

    /// Whether it may have frames in the heap.
    pub fn is_anchored(&self) -> bool {
        self.anchor.get().is_some_and(|anchor| !anchor.is_empty())
    }

    /// Whether its frames may go on.
    pub fn holds(&self) -> bool {
        !self.is_broken.load(Ordering::Acquire)
    }

    pub fn set_broken(&self) {
        self.is_broken.store(true, Ordering::Release);
    }

    pub fn is_deoptimized(&self) -> bool {
        self.is_deoptimized.load(Ordering::Acquire)
    }

    pub fn set_deoptimized(&self) {
        self.set_broken();
        self.is_deoptimized.store(true, Ordering::Release);
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::Relaxed)
    }

    /// Returns whether it was in use until now.
    pub fn set_retired(&self) -> bool {
        !self.is_retired.swap(true, Ordering::Relaxed)
    }

    /// Whether it has frames on stacks. That is known only during a collection.
    pub fn is_in_use(&self) -> bool {
        self.stacks.load(Ordering::Relaxed) != 0
    }
}

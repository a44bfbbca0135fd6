//! The memory pools and their managers. Monitoring libraries tell them apart by HotSpot's names, so they have those.

use std::ops::{Index, IndexMut};

use bromo_engine::compilation::code_limit;
use bromo_engine::{Handle, JavaResult, Thread, Value, Vm};
use bromo_layout::{Arena, Bytes};
use bromo_runtime::events::{PauseEnded, PauseKind};
use bromo_runtime::{Generations, SpaceUsage};

/// What the library takes to mean that a size is undefined, or a threshold unsupported.
pub(super) const UNDEFINED: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pool {
    Eden,
    Survivors,
    Old,
    /// A heap without generations.
    Heap,
    Metadata,
    Code,
}

impl Pool {
    pub const COUNT: usize = 6;

    pub fn all() -> &'static [Self] {
        match Vm::get().heap().generations() {
            Some(_) => &[Self::Eden, Self::Survivors, Self::Old, Self::Metadata, Self::Code],
            None => &[Self::Heap, Self::Metadata, Self::Code],
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Eden => "G1 Eden Space".into(),
            Self::Survivors => "G1 Survivor Space".into(),
            Self::Old => "G1 Old Gen".into(),
            Self::Heap => format!("{} Heap", Vm::get().heap().name()),
            Self::Metadata => "Metaspace".into(),
            Self::Code => "CodeCache".into(),
        }
    }

    pub fn is_heap(self) -> bool {
        !matches!(self, Self::Metadata | Self::Code)
    }

    /// A young pool fills up all the time, so a threshold on it would say nothing.
    pub fn has_usage_threshold(self) -> bool {
        !matches!(self, Self::Eden | Self::Survivors)
    }

    /// Whether what is left in it after such a pause is its *collection usage*.
    pub fn is_collected_by(self, event: &PauseEnded) -> bool {
        match self {
            Self::Eden | Self::Survivors => event.pause.kind != PauseKind::Remark,
            Self::Old => event.has_collected_old,
            Self::Heap | Self::Metadata | Self::Code => false,
        }
    }

    pub fn has_collection_usage(self) -> bool {
        matches!(self, Self::Eden | Self::Survivors | Self::Old)
    }

    pub fn maximum(self) -> Option<Bytes> {
        match self {
            Self::Eden | Self::Survivors => None,
            Self::Old | Self::Heap => Some(Vm::get().heap().usage().maximum),
            Self::Metadata => Vm::get().options.metadata_limit,
            Self::Code => Some(code_limit::limit(&Vm::get().options)),
        }
    }

    fn initial_size(self) -> Bytes {
        let heap = bromo_jdk::jdk().settings.initial_heap;
        match self {
            Self::Eden => heap.eden,
            Self::Old => heap.total - heap.eden.min(heap.total),
            Self::Heap => heap.total,
            Self::Survivors | Self::Metadata | Self::Code => Bytes::ZERO,
        }
    }

    pub(super) fn new_usage<'s>(self, thread: &mut Thread<'s>, usage: SpaceUsage) -> JavaResult<Handle<'s>> {
        new_usage(thread, self.initial_size(), usage, self.maximum())
    }
}

/// A `MemoryUsage`. It insists that the sizes are in order, which figures read at different moments may not be.
pub(super) fn new_usage<'s>(
    thread: &mut Thread<'s>,
    initial: Bytes,
    usage: SpaceUsage,
    maximum: Option<Bytes>,
) -> JavaResult<Handle<'s>> {
    let committed = usage.committed.max(usage.used);
    let maximum = maximum.map_or(UNDEFINED, |maximum| i64::try_from(maximum.max(committed).0).unwrap_or(UNDEFINED));
    let sizes = [initial.0 as i64, usage.used.0 as i64, committed.0 as i64, maximum].map(Value::from);
    let class = thread.boot_class("java/lang/management/MemoryUsage")?;
    thread.construct(class, "(JJJJ)V", &sizes)
}

/// The usage of every pool at one moment.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sample([SpaceUsage; Pool::COUNT]);

impl Sample {
    /// With the code as it is now.
    pub fn of(heap: Generations, metadata: Bytes) -> Self {
        let (mut sample, code) = (Self::default(), Vm::get().compilation.code_size());
        sample[Pool::Eden] = heap.eden;
        sample[Pool::Survivors] = heap.survivors;
        sample[Pool::Old] = heap.old;
        sample[Pool::Metadata] = SpaceUsage { used: metadata, committed: metadata };
        sample[Pool::Code] = SpaceUsage { used: code, committed: code };
        sample
    }

    pub fn now(thread: &Thread) -> Self {
        let collector = thread.vm.heap();
        let mut sample = Self::of(collector.generations().unwrap_or_default(), Arena::usage().classes);
        let heap = collector.usage();
        sample[Pool::Heap] = SpaceUsage { used: heap.used, committed: heap.capacity };
        sample
    }

    pub fn raise_to(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            own.used = own.used.max(other.used);
            own.committed = own.committed.max(other.committed);
        }
    }
}

impl Index<Pool> for Sample {
    type Output = SpaceUsage;

    fn index(&self, pool: Pool) -> &SpaceUsage {
        &self.0[pool as usize]
    }
}

impl IndexMut<Pool> for Sample {
    fn index_mut(&mut self, pool: Pool) -> &mut SpaceUsage {
        &mut self.0[pool as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manager {
    Young,
    Full,
    /// For the pauses of marking cycles.
    Concurrent,
    /// The collector of a heap without generations.
    Heap,
    Metadata,
    Code,
}

impl Manager {
    pub const COUNT: usize = 6;

    pub fn all() -> &'static [Self] {
        match Vm::get().heap().generations() {
            Some(_) if bromo_jdk::release().has_concurrent_collector_bean => {
                &[Self::Young, Self::Concurrent, Self::Full, Self::Metadata, Self::Code]
            }
            Some(_) => &[Self::Young, Self::Full, Self::Metadata, Self::Code],
            None => &[Self::Heap, Self::Metadata, Self::Code],
        }
    }

    pub fn of_pause(kind: PauseKind) -> Option<Self> {
        match kind {
            PauseKind::Young | PauseKind::ConcurrentStart | PauseKind::Mixed => Some(Self::Young),
            PauseKind::Full => Some(Self::Full),
            PauseKind::Remark => bromo_jdk::release().has_concurrent_collector_bean.then_some(Self::Concurrent),
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Young => "G1 Young Generation".into(),
            Self::Full => "G1 Old Generation".into(),
            Self::Concurrent => "G1 Concurrent GC".into(),
            Self::Heap => Pool::Heap.name(),
            Self::Metadata => "Metaspace Manager".into(),
            Self::Code => "CodeCacheManager".into(),
        }
    }

    pub fn is_collector(self) -> bool {
        !matches!(self, Self::Metadata | Self::Code)
    }

    pub fn manages(self, pool: Pool) -> bool {
        match self {
            Self::Metadata => pool == Pool::Metadata,
            Self::Code => pool == Pool::Code,
            Self::Concurrent => pool == Pool::Old,
            Self::Young | Self::Full | Self::Heap => pool.is_heap(),
        }
    }
}

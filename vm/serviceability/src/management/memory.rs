//! The beans of memory pools and managers. Each is made once, since listeners and thresholds hang from it.

use std::sync::OnceLock;

use bromo_engine::errors::Error;
use bromo_engine::objects::Global;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_jdk::management::beans;
use bromo_layout::{Bytes, Strength};
use bromo_runtime::SpaceUsage;

use super::gc_statistics::{self, GC_STATISTICS};
use super::pools::{Manager, Pool, Sample, UNDEFINED, new_usage};

static POOL_BEANS: [OnceLock<Global>; Pool::COUNT] = [const { OnceLock::new() }; _];
static MANAGER_BEANS: [OnceLock<Global>; Manager::COUNT] = [const { OnceLock::new() }; _];

/// Of threads that race, each makes a bean, and all get the first.
fn cached<'s>(
    thread: &mut Thread<'s>,
    place: &OnceLock<Global>,
    make: impl FnOnce(&mut Thread<'s>) -> JavaResult<Value<'s>>,
) -> JavaResult<Option<Handle<'s>>> {
    if place.get().is_none() {
        let bean = make(thread)?.object();
        if let Err(spare) = place.set(Global::new(thread, bean, Strength::Strong)?) {
            spare.free();
        }
    }
    Ok(place.get().and_then(|bean| bean.get(thread)))
}

fn is_held_by(thread: &Thread, bean: Handle, place: &OnceLock<Global>) -> bool {
    place.get().and_then(|held| held.get(thread)).is_some_and(|held| held.is_same(thread, bean))
}

impl Pool {
    pub(super) fn of(thread: &mut Thread, bean: Handle) -> JavaResult<Self> {
        let found = Self::all().iter().find(|&&pool| is_held_by(thread, bean, &POOL_BEANS[pool as usize]));
        found.copied().ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "not a memory pool of this VM"))
    }

    fn bean<'s>(self, thread: &mut Thread<'s>) -> JavaResult<Option<Handle<'s>>> {
        cached(thread, &POOL_BEANS[self as usize], |thread| {
            let threshold = |is_supported| if is_supported { 0 } else { UNDEFINED };
            let (usage, collection) = (threshold(self.has_usage_threshold()), threshold(self.has_collection_usage()));
            beans::new_pool(thread, &self.name(), self.is_heap(), usage, collection)
        })
    }
}

impl Manager {
    pub(super) fn of(thread: &mut Thread, bean: Handle) -> JavaResult<Self> {
        let found = Self::all().iter().find(|&&manager| is_held_by(thread, bean, &MANAGER_BEANS[manager as usize]));
        found.copied().ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "not a memory manager of this VM"))
    }

    pub(super) fn bean<'s>(self, thread: &mut Thread<'s>) -> JavaResult<Option<Handle<'s>>> {
        cached(thread, &MANAGER_BEANS[self as usize], |thread| {
            beans::new_manager(thread, &self.name(), self.is_collector())
        })
    }
}

fn usage_outside_heap<'s>(thread: &mut Thread<'s>) -> JavaResult<Handle<'s>> {
    let sample = Sample::now(thread);
    let (metadata, code) = (sample[Pool::Metadata], sample[Pool::Code]);
    let usage = SpaceUsage { used: metadata.used + code.used, committed: metadata.committed + code.committed };
    let maximum = Pool::Metadata
        .maximum()
        .zip(Pool::Code.maximum())
        .map(|(metadata, code)| Bytes(metadata.0.saturating_add(code.0)));
    new_usage(thread, Bytes::ZERO, usage, maximum)
}

entries! {
    fn GetMemoryPools(thread, manager: Option<Handle<'s>>) -> Handle<'s> {
        let manager = manager.map(|bean| Manager::of(thread, bean)).transpose()?;
        let mut pools = Pool::all().to_vec();
        pools.retain(|&pool| manager.is_none_or(|manager| manager.manages(pool)));
        let interface = thread.boot_class("java/lang/management/MemoryPoolMXBean")?;
        thread.new_array_from(interface, pools, |thread, pool| pool.bean(thread))
    }

    fn GetMemoryManagers(thread, pool: Option<Handle<'s>>) -> Handle<'s> {
        let pool = pool.map(|bean| Pool::of(thread, bean)).transpose()?;
        let mut managers = Manager::all().to_vec();
        managers.retain(|manager| pool.is_none_or(|pool| manager.manages(pool)));
        let interface = thread.boot_class("java/lang/management/MemoryManagerMXBean")?;
        thread.new_array_from(interface, managers, |thread, manager| manager.bean(thread))
    }

    fn GetMemoryUsage(thread, is_heap: bool) -> Handle<'s> {
        if !is_heap {
            return usage_outside_heap(thread);
        }
        let heap = thread.vm.heap().usage();
        let usage = SpaceUsage { used: heap.used, committed: heap.capacity };
        new_usage(thread, bromo_jdk::jdk().settings.initial_heap.total, usage, Some(heap.maximum))
    }

    fn GetMemoryPoolUsage(thread, bean: Handle<'s>) -> Handle<'s> {
        let pool = Pool::of(thread, bean)?;
        pool.new_usage(thread, Sample::now(thread)[pool])
    }

    fn GetPeakMemoryPoolUsage(thread, bean: Handle<'s>) -> Handle<'s> {
        let pool = Pool::of(thread, bean)?;
        pool.new_usage(thread, gc_statistics::peaks(thread)[pool])
    }

    /// Null says that a pool does not keep this figure.
    fn GetPoolCollectionUsage(thread, bean: Handle<'s>) -> Option<Handle<'s>> {
        let pool = Pool::of(thread, bean)?;
        let usage = GC_STATISTICS.lock().collected[pool];
        pool.has_collection_usage().then(|| pool.new_usage(thread, usage)).transpose()
    }
}

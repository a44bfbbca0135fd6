//! Memory pools and their managers. Each pool has one manager, and a bean is known by its name.

use std::ffi::c_char;
use std::sync::atomic::{AtomicUsize, Ordering};

use bromo_engine::classes::{self, symbol};
use bromo_engine::execution::exceptions::Error;
use bromo_engine::{Handle, JavaResult, Thread, Value, Vm};
use bromo_layout::{Arena, Bytes, LoaderId};

use crate::jni::types::{CArray, Out};

const FACTORY: &str = "sun/management/ManagementFactoryHelper";
/// The factory of `jdk.management`, whose beans have more to offer. That module may be absent.
const EXTENDED_FACTORY: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

/// What the library takes to mean that a size is undefined, or a threshold unsupported.
const UNDEFINED: i64 = -1;

/// `jmmExtAttributeInfo`: describes a figure that the details of a collection have beside the standard ones.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct ExtraFigure {
    name: *const c_char,
    descriptor: u8,
    description: *const c_char,
}

/// The library refuses a collector that has none, even to say that there are no details.
pub(super) const EXTRA_FIGURES: [ExtraFigure; 1] = [ExtraFigure {
    name: c"GcThreadCount".as_ptr(),
    descriptor: b'I',
    description: c"The number of threads that collected".as_ptr(),
}];

#[derive(Clone, Copy)]
struct Usage {
    used: Bytes,
    committed: Bytes,
    maximum: Option<Bytes>,
}

impl Usage {
    fn unlimited(used: Bytes) -> Self {
        Self { used, committed: used, maximum: None }
    }

    /// `MemoryUsage` insists that the sizes are in order, which figures read at different moments may not be.
    fn to_object(self, thread: &mut Thread) -> JavaResult<Handle> {
        let committed = self.committed.max(self.used);
        let maximum = self.maximum.map_or(UNDEFINED, |maximum| maximum.max(committed).0 as i64);
        let sizes = [UNDEFINED, self.used.0 as i64, committed.0 as i64, maximum].map(Value::from);
        let class = thread.boot_class("java/lang/management/MemoryUsage")?;
        thread.construct(class, "(JJJJ)V", &sizes)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pool {
    Heap,
    Metadata,
    Code,
}

impl Pool {
    const ALL: [Self; 3] = [Self::Heap, Self::Metadata, Self::Code];

    /// Tools know the last two by HotSpot's names.
    fn name(self) -> &'static str {
        match self {
            Self::Heap => "Heap",
            Self::Metadata => "Metaspace",
            Self::Code => "CodeCache",
        }
    }

    fn manager_name(self) -> &'static str {
        match self {
            Self::Heap => Vm::get().collector.name(),
            Self::Metadata => "Metaspace Manager",
            Self::Code => "CodeCacheManager",
        }
    }

    /// The most use that has been seen.
    fn peak(self) -> &'static AtomicUsize {
        static PEAKS: [AtomicUsize; Pool::ALL.len()] = [const { AtomicUsize::new(0) }; _];
        &PEAKS[self as usize]
    }

    fn sample(self, vm: &Vm) -> Usage {
        let usage = match self {
            Self::Heap => {
                let heap = vm.collector.usage();
                Usage { used: heap.used, committed: heap.capacity, maximum: Some(heap.maximum) }
            }
            Self::Metadata => Usage::unlimited(Arena::high_water_mark()),
            Self::Code => Usage::unlimited(vm.compilation.code_size()),
        };
        self.peak().fetch_max(usage.used.0, Ordering::Relaxed);
        usage
    }

    /// The pool whose own bean this is, or whose manager's.
    fn of(thread: &mut Thread, bean: Handle) -> JavaResult<Self> {
        let field = bean.class(thread).ancestry().find_map(|class| class.field_named("name"));
        let name = field.and_then(|field| bean.get_object(thread, field.offset)).map(|name| name.to_text(thread));
        let is_named = |pool: &Self| [Some(pool.name()), Some(pool.manager_name())].contains(&name.as_deref());
        let found = Self::ALL.into_iter().find(is_named);
        found.ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "not a memory pool or manager of this VM"))
    }

    fn new_bean(self, thread: &mut Thread) -> JavaResult<Option<Handle>> {
        let factory = thread.boot_class(FACTORY)?;
        let name = thread.new_string(self.name())?;
        let arguments = [name.into(), (self == Self::Heap).into(), UNDEFINED.into(), UNDEFINED.into()];
        let descriptor = "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;";
        thread.call_static(factory, "createMemoryPool", descriptor, &arguments).map(Value::object)
    }

    fn new_manager_bean(self, thread: &mut Thread) -> JavaResult<Option<Handle>> {
        let factory = thread.boot_class(FACTORY)?;
        let name = thread.new_string(self.manager_name())?.into();
        if self != Self::Heap {
            let descriptor = "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;";
            return thread.call_static(factory, "createMemoryManager", descriptor, &[name]).map(Value::object);
        }
        let factory = classes::load(thread, LoaderId::BOOT, symbol(EXTENDED_FACTORY))?.unwrap_or(factory);
        let descriptor = "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;";
        thread.call_static(factory, "createGarbageCollector", descriptor, &[name, Value::NULL]).map(Value::object)
    }
}

/// A bean for each pool, or for the one that `related` has to do with.
fn beans(
    thread: &mut Thread,
    related: Option<Handle>,
    interface: &str,
    make: fn(Pool, &mut Thread) -> JavaResult<Option<Handle>>,
) -> JavaResult<Handle> {
    let pools = match related {
        Some(bean) => vec![Pool::of(thread, bean)?],
        None => Pool::ALL.to_vec(),
    };
    let interface = thread.boot_class(interface)?;
    thread.new_array_from(interface, pools, |thread, pool| make(pool, thread))
}

pub(super) fn reset_peak(thread: &mut Thread, bean: Handle) -> JavaResult<()> {
    Pool::of(thread, bean)?.peak().store(0, Ordering::Relaxed);
    Ok(())
}

entries! {
    fn GetMemoryPools(thread, manager: Option<Handle>) -> Handle {
        beans(thread, manager, "java/lang/management/MemoryPoolMXBean", Pool::new_bean)
    }

    fn GetMemoryManagers(thread, pool: Option<Handle>) -> Handle {
        beans(thread, pool, "java/lang/management/MemoryManagerMXBean", Pool::new_manager_bean)
    }

    fn GetMemoryUsage(thread, is_heap: bool) -> Handle {
        let vm = thread.vm;
        let outside_heap = || Usage::unlimited(Pool::Metadata.sample(vm).used + Pool::Code.sample(vm).used);
        if is_heap { Pool::Heap.sample(vm) } else { outside_heap() }.to_object(thread)
    }

    fn GetMemoryPoolUsage(thread, pool: Handle) -> Handle {
        Pool::of(thread, pool)?.sample(thread.vm).to_object(thread)
    }

    /// The peak is that of the samples that these functions have taken.
    fn GetPeakMemoryPoolUsage(thread, pool: Handle) -> Handle {
        let pool = Pool::of(thread, pool)?;
        let now = pool.sample(thread.vm);
        Usage { used: Bytes(pool.peak().load(Ordering::Relaxed)), ..now }.to_object(thread)
    }

    /// Null says that a pool does not keep this figure.
    fn GetPoolCollectionUsage(_, _pool: Handle) -> Option<Handle> {
        Ok(None)
    }

    fn GetGCExtAttributeInfo(_, _manager: Handle, results: CArray<ExtraFigure>, room: i32) -> i32 {
        let count = EXTRA_FIGURES.len().min(room.max(0) as usize);
        results.copy_from(&EXTRA_FIGURES[..count]);
        Ok(count as i32)
    }

    /// The record starts with the collection's number, where zero says that no details are available.
    fn GetLastGCStat(_, _manager: Handle, number: Out<i64>) -> () {
        number.set(0);
        Ok(())
    }

    /// Monitoring libraries add listeners without asking, and do not survive an exception. So this only logs.
    fn SetGCNotificationEnabled(_, _manager: Handle, is_enabled: bool) -> () {
        if is_enabled {
            log::info!(target: "gc", "Listeners are not notified of collections by this VM");
        }
        Ok(())
    }
}

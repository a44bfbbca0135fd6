//! Making the objects of `java.lang.management`, and calling their listeners.

use bromo_engine::classes::{self, symbol};
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::LoaderId;

const FACTORY: &str = "sun/management/ManagementFactoryHelper";
/// The factory of `jdk.management`, whose beans have more to offer. That module may be absent.
const EXTENDED_FACTORY: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

/// A `MemoryPoolMXBean`. Its thresholds start at zero, or at -1 if the pool does not support them.
pub fn new_pool<'s>(
    thread: &mut Thread<'s>,
    name: &str,
    is_heap: bool,
    usage_threshold: i64,
    collection_threshold: i64,
) -> JavaResult<Value<'s>> {
    let factory = thread.boot_class(FACTORY)?;
    let name = thread.new_string(name)?;
    let arguments = [name.into(), is_heap.into(), usage_threshold.into(), collection_threshold.into()];
    let descriptor = "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;";
    thread.call_static(factory, "createMemoryPool", descriptor, &arguments)
}

/// A `MemoryManagerMXBean`, which for a collector is a `GarbageCollectorMXBean`.
pub fn new_manager<'s>(thread: &mut Thread<'s>, name: &str, is_collector: bool) -> JavaResult<Value<'s>> {
    let factory = thread.boot_class(FACTORY)?;
    let name = thread.new_string(name)?.into();
    if !is_collector {
        let descriptor = "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;";
        return thread.call_static(factory, "createMemoryManager", descriptor, &[name]);
    }
    let factory = classes::load(thread, LoaderId::BOOT, symbol(EXTENDED_FACTORY))?.unwrap_or(factory);
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;";
    thread.call_static(factory, "createGarbageCollector", descriptor, &[name, Value::NULL])
}

/// Tells the sensor of a pool that its threshold is exceeded. `usage` is a `MemoryUsage`.
pub fn trigger_sensor(thread: &mut Thread, sensor: Handle, usage: Handle) -> JavaResult<()> {
    let trigger = thread.method(sensor.class(thread), "trigger", "(ILjava/lang/management/MemoryUsage;)V")?;
    thread.call(trigger, &[sensor.into(), 1.into(), usage.into()]).map(drop)
}

/// Tells it that the usage is below the threshold again.
pub fn clear_sensor(thread: &mut Thread, sensor: Handle) -> JavaResult<()> {
    let clear = thread.method(sensor.class(thread), "clear", "()V")?;
    thread.call(clear, &[sensor.into()]).map(drop)
}

/// What the listeners of a collector's bean are told.
pub struct GcNotification<'a> {
    /// In milliseconds since the epoch.
    pub timestamp: i64,
    pub collector: &'a str,
    pub action: &'a str,
    pub cause: &'a str,
    /// Counts from one, among the collections of this collector.
    pub number: i64,
    /// In milliseconds since the VM started.
    pub start: i64,
    pub end: i64,
    /// Each is a `MemoryUsage[]`, with an element for each pool.
    pub before: Handle<'a>,
    pub after: Handle<'a>,
    /// An `Object[]` of the collector's further figures.
    pub extra: Handle<'a>,
}

impl GcNotification<'_> {
    /// Calls the listeners of `bean`, which is a collector's from [`new_manager`].
    pub fn send(&self, thread: &mut Thread, bean: Handle) -> JavaResult<()> {
        let arguments = [
            bean.into(),
            self.timestamp.into(),
            thread.new_string(self.collector)?.into(),
            thread.new_string(self.action)?.into(),
            thread.new_string(self.cause)?.into(),
            self.new_info(thread, bean)?.into(),
        ];
        let descriptor = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
        let send = thread.method(bean.class(thread), "createGCNotification", descriptor)?;
        thread.call(send, &arguments).map(drop)
    }

    fn new_info<'s>(&self, thread: &mut Thread<'s>, bean: Handle) -> JavaResult<Handle<'s>> {
        const BUILDER: &str = "Lcom/sun/management/internal/GcInfoBuilder;";
        const USAGES: &str = "[Ljava/lang/management/MemoryUsage;";
        let get_builder = thread.method(bean.class(thread), "getGcInfoBuilder", &format!("(){BUILDER}"))?;
        let arguments = [
            thread.call(get_builder, &[bean.into()])?,
            self.number.into(),
            self.start.into(),
            self.end.into(),
            self.before.into(),
            self.after.into(),
            self.extra.into(),
        ];
        let class = thread.boot_class("com/sun/management/GcInfo")?;
        thread.construct(class, &format!("({BUILDER}JJJ{USAGES}{USAGES}[Ljava/lang/Object;)V"), &arguments)
    }
}

/// A `ThreadInfo`. The arguments are: the thread, its status, the lock that it waits for and that lock's owner; the count
/// and the milliseconds of its blocking, and of its waiting; its stack trace; its monitors, their depths, and its
/// synchronizers.
pub fn new_thread_info<'s>(thread: &mut Thread<'s>, arguments: &[Value; 12]) -> JavaResult<Handle<'s>> {
    let class = thread.boot_class("java/lang/management/ThreadInfo")?;
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                      [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    thread.construct(class, descriptor, arguments)
}

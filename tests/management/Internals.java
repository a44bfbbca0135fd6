/*
 * @test
 * @summary The beans count safepoints, marking pauses and the VM's own threads, and know the pools' initial sizes
 * @requires vm.compMode != "Xcomp"
 * @library /lib
 * @modules java.management/sun.management
 * @run main/othervm -XX:+UseG1GC -Xms32m -Xmx64m Internals
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.util.Map;
import sun.management.HotspotRuntimeMBean;
import sun.management.ManagementFactoryHelper;
import support.Check;

public class Internals {
    private static void safepoints() {
        HotspotRuntimeMBean runtime = ManagementFactoryHelper.getHotspotRuntimeMBean();
        long before = runtime.getSafepointCount();
        System.gc();
        Check.that(before >= 0 && runtime.getSafepointCount() > before, "a collection is a safepoint");
        long timeToStop = runtime.getSafepointSyncTime();
        Check.that(timeToStop >= 0 && timeToStop <= runtime.getTotalSafepointTime(), "safepoints are timed");
    }

    private static void initialSizes() {
        long heap = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            long size = pool.getUsage().getInit();
            Check.that(size >= 0, pool.getName() + " has an initial size");
            heap += pool.getType() == MemoryType.HEAP ? size : 0;
        }
        Check.equal(32 << 20, heap);
    }

    private static void periodicMarking() throws InterruptedException {
        HotSpotDiagnosticMXBean options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        String name = Runtime.version().feature() >= 21 ? "G1 Concurrent GC" : "G1 Young Generation";
        GarbageCollectorMXBean collector = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(bean -> bean.getName().equals(name)).findAny().orElseThrow();
        long before = collector.getCollectionCount();
        options.setVMOption("G1PeriodicGCInterval", "20");
        while (collector.getCollectionCount() == before) {
            Thread.sleep(10);
        }
        options.setVMOption("G1PeriodicGCInterval", "0");
    }

    public static void main(String[] args) throws Exception {
        safepoints();
        initialSizes();
        periodicMarking();
        Map<String, Long> times = ManagementFactoryHelper.getHotspotThreadMBean().getInternalThreadCpuTimes();
        Check.that(times.values().stream().anyMatch(time -> time > 0), "the collector's threads have run: " + times);
    }
}

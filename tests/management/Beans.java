/*
 * @test
 * @summary The platform's beans tell the truth about the VM, directly and through the MBean server
 * @library /lib
 * @run main/othervm -XX:+UseG1GC -Xmx64m -Dsome.property=value Beans
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryManagerMXBean;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.lang.management.RuntimeMXBean;
import java.util.List;
import java.util.Set;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import javax.management.openmbean.CompositeData;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class Beans {
    private static final int MEGABYTE = 1 << 20;

    static byte[] ballast;

    public static void main(String[] args) throws Exception {
        runtime();
        classes();
        memory();
        pools();
        options();
        server();
    }

    private static void runtime() {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        Check.that(runtime.getInputArguments().containsAll(List.of("-Xmx64m", "-Dsome.property=value")), "arguments");
        Check.equal(ProcessHandle.current().pid(), runtime.getPid());
        Check.that(runtime.getUptime() > 0, "time has passed");
        Check.that(runtime.getStartTime() > 0 && runtime.getStartTime() <= System.currentTimeMillis(), "start time");
        Check.equal(Runtime.getRuntime().availableProcessors(),
                ManagementFactory.getOperatingSystemMXBean().getAvailableProcessors());
    }

    private static void classes() throws ClassNotFoundException {
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long before = classes.getTotalLoadedClassCount();
        new MemoryLoader(new ClassBuilder(61, 0, "Fresh", ClassBuilder.OBJECT)).loadClass("Fresh");
        Check.that(classes.getTotalLoadedClassCount() > before, "a new class is counted");
        Check.that(!classes.isVerbose(), "nothing is logged");
    }

    private static long collections() {
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();
        return collectors.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    private static void memory() {
        ballast = new byte[20 * MEGABYTE];
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        Check.that(heap.getUsed() >= ballast.length, "the array is counted");
        Check.equal(Runtime.getRuntime().maxMemory(), heap.getMax());

        ballast = null;
        long before = collections();
        ManagementFactory.getMemoryMXBean().gc();
        Check.that(collections() > before, "the collection is counted");
        Check.that(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() < 20 * MEGABYTE, "it is freed");
        Check.that(ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed() > 0, "classes take room");
    }

    private static void pools() {
        long heapPeak = 0;
        long heapPeakAfterReset = 0;
        List<MemoryManagerMXBean> managers = ManagementFactory.getMemoryManagerMXBeans();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            for (MemoryManagerMXBean manager : managers) {
                Check.equal(List.of(pool.getMemoryManagerNames()).contains(manager.getName()),
                        List.of(manager.getMemoryPoolNames()).contains(pool.getName()));
            }
            if (pool.getType() == MemoryType.HEAP) {
                heapPeak += pool.getPeakUsage().getUsed();
                pool.resetPeakUsage();
                heapPeakAfterReset += pool.getPeakUsage().getUsed();
            }
        }
        Check.that(heapPeak >= 20 * MEGABYTE && heapPeakAfterReset < 20 * MEGABYTE, "the peak is kept until reset");
    }

    private static void options() {
        HotSpotDiagnosticMXBean diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        Check.equal("true", diagnostic.getVMOption("UseCompressedOops").getValue());
        Check.equal("8", diagnostic.getVMOption("ObjectAlignmentInBytes").getValue());
        Check.equal(64 * MEGABYTE, Long.parseLong(diagnostic.getVMOption("MaxHeapSize").getValue()));
        Check.thrown(IllegalArgumentException.class, () -> diagnostic.getVMOption("NoSuchOption"));
        Check.thrown(IllegalArgumentException.class, () -> diagnostic.setVMOption("MaxHeapSize", "1"));
    }

    private static void server() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        Object usage = server.getAttribute(new ObjectName(ManagementFactory.MEMORY_MXBEAN_NAME), "HeapMemoryUsage");
        Check.that(MemoryUsage.from((CompositeData) usage).getUsed() > 0, "the heap is in use");

        Set<ObjectName> names = server.queryNames(new ObjectName("java.lang:*"), null);
        names.add(new ObjectName("com.sun.management:type=HotSpotDiagnostic"));
        Check.that(names.size() >= 10, "the beans are registered");
        for (ObjectName name : names) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    Check.that(e.getCause() instanceof UnsupportedOperationException, name + " gives " + e);
                }
            }
        }
    }
}

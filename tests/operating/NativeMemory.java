/*
 * @test
 * @summary Native memory tracking follows what the program allocates
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.StressGC == null
 * @library /lib
 * @modules java.base/jdk.internal.misc
 * @run main/othervm -XX:NativeMemoryTracking=detail -Xms64m -Xmx64m NativeMemory
 */

import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;
import jdk.internal.misc.Unsafe;
import support.Check;
import support.Child;

public class NativeMemory {
    private static final long MB = 1 << 20;
    private static ByteBuffer buffer;

    static class Idle {
        public static void main(String[] args) throws Exception {
            for (String request : args) {
                System.out.print(Jcmd.invoke("vmNativeMemory", request));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        categories();
        blocks();
        stacks();
        difference();
        settings();
    }

    private static String summary() throws Exception {
        return Jcmd.invoke("vmNativeMemory", "summary", "scale=1");
    }

    private static long reserved(String category, String report) {
        return Jcmd.number("- +" + category + " \\(reserved=(\\d+)", report);
    }

    private static long committed(String category, String report) {
        return Jcmd.number("- +" + category + " \\(reserved=\\d+, committed=(\\d+)", report);
    }

    private static void categories() throws Exception {
        String report = summary();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getCommitted();
        Check.equal(heap, committed("Java Heap", report));
        for (String category : new String[] {"Java Heap", "Class", "Thread", "Code", "GC", "Internal"}) {
            long committed = committed(category, report);
            Check.that(0 < committed && committed <= reserved(category, report), category + " in " + report);
        }
        var parts = Pattern.compile("(?m)^-.*committed=(\\d+)").matcher(report).results();
        long sum = parts.mapToLong(part -> Long.parseLong(part.group(1))).sum();
        Check.equal(sum, Jcmd.number("Total: reserved=\\d+, committed=(\\d+)", report));

        String map = Jcmd.run("VM.native_memory detail scale=1");
        Check.equal(reserved("Java Heap", report), Jcmd.number("\\] reserved (\\d+) for Java Heap", map));
    }

    private static void blocks() throws Exception {
        Unsafe unsafe = Unsafe.getUnsafe();
        buffer = ByteBuffer.allocateDirect(1024);
        long before = committed("Other", summary());
        long block = unsafe.allocateMemory(3 * MB);
        Check.equal(before + 3 * MB, committed("Other", summary()));
        long larger = unsafe.reallocateMemory(block, 5 * MB);
        Check.thrown(OutOfMemoryError.class, () -> unsafe.reallocateMemory(larger, 1L << 60));
        Check.equal(before + 5 * MB, committed("Other", summary()));
        unsafe.freeMemory(larger);
        Check.equal(before, committed("Other", summary()));
    }

    private static void stacks() throws Exception {
        long before = reserved("Thread", summary());
        var started = new CountDownLatch(1);
        var end = new Semaphore(0);
        Runnable work = () -> {
            started.countDown();
            end.acquireUninterruptibly();
        };
        var thread = new Thread(null, work, "large", 400 * MB);
        thread.start();
        started.await();
        String report = summary();
        end.release();

        // The VM's own threads may come and go meanwhile.
        Check.that(Math.abs(reserved("Thread", report) - before - 400 * MB) < 50 * MB, "one stack more in " + report);
        Check.that(committed("Thread", report) < 50 * MB, "untouched pages do not count in " + report);
        while (reserved("Thread", summary()) > before + 50 * MB) {
            Thread.sleep(10);
        }
    }

    private static void difference() throws Exception {
        Check.contains("No baseline", Jcmd.run("VM.native_memory summary.diff"));
        Check.contains("Baseline taken", Jcmd.run("VM.native_memory baseline"));
        buffer = ByteBuffer.allocateDirect(20 << 20);
        String report = Jcmd.run("VM.native_memory summary.diff scale=MB");
        Check.contains("Other (reserved=20MB +20MB, committed=20MB +20MB)", report);
        Check.contains("none of 1, KB, MB and GB", Jcmd.run("VM.native_memory scale=feet"));
        Check.contains("only one of", Jcmd.run("VM.native_memory summary baseline"));
    }

    private static void settings() throws Exception {
        String idle = Idle.class.getName();
        String tracks = "-XX:NativeMemoryTracking=summary";
        Child.java(idle, "summary").run().prints("Native memory tracking is not enabled");
        Child.java(tracks, idle, "detail").run().prints("Detail tracking is not enabled");
        String atExit = Child.java(tracks, "-XX:+PrintNMTStatistics", "-Xms32m", "-Xmx32m", idle).run().exits(0).out;
        Check.equal(32 * MB, committed("Java Heap", atExit));
        Child.java("-XX:+PrintNMTStatistics", idle).run().exits(0).mentions("needs -XX:NativeMemoryTracking");
    }
}

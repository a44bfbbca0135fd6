/*
 * @test
 * @summary A process that runs out of threads or native memory gets an OutOfMemoryError, works on, and recovers
 * @requires java.vm.name ~= ".*bromo.*" & vm.opt.StressGC == null
 * @library /lib
 * @modules java.base/jdk.internal.misc
 * @run driver NativeLimits
 */

import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import jdk.internal.misc.Unsafe;
import support.Check;
import support.Child;

public class NativeLimits {
    private static final long ROOM = 400L << 20;
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            // A thread that tries for an arena of its own takes 64 MiB for a moment, and glibc may then abort another.
            Child.java("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "-Xmx64m",
                    "-XX:MaxDirectMemorySize=100g", "NativeLimits", "limited")
                    .with("MALLOC_ARENA_MAX", "1").run().exits(0);
            return;
        }
        limitAddressSpace();
        threads();
        memory();
        threads();
    }

    /** Root is not bound by the limit on processes, but is by this one. */
    private static void limitAddressSpace() throws Exception {
        long pages = Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[0]);
        String limit = "--as=" + (pages * UNSAFE.pageSize() + ROOM);
        String process = "--pid=" + ProcessHandle.current().pid();
        Check.equal(0, new ProcessBuilder("prlimit", process, limit).inheritIO().start().waitFor());
    }

    /** Needs the compiler and the collector, whose own threads may not be had. */
    private static void work() {
        int[][] recent = new int[20_000][];
        long sum = 0;
        for (int i = 0; i < 500_000; i++) {
            recent[i % recent.length] = new int[64];
            sum += recent[i % recent.length].length;
        }
        System.gc();
        Check.equal(64 * 500_000, sum);
    }

    private static void threads() throws InterruptedException {
        Semaphore gate = new Semaphore(0);
        List<Thread> started = new ArrayList<>();
        Thread refused = new Thread(gate::acquireUninterruptibly);
        try {
            while (true) {
                refused.start();
                started.add(refused);
                refused = new Thread(gate::acquireUninterruptibly);
            }
        } catch (OutOfMemoryError e) {
            Check.contains("unable to create native thread", e.getMessage());
        }
        Check.that(!started.isEmpty(), "some threads start");
        Check.equal(Thread.State.NEW, refused.getState());
        work();
        gate.release(started.size());
        for (Thread thread : started) {
            thread.join();
        }
    }

    private static void memory() {
        Check.thrown(OutOfMemoryError.class, () -> ByteBuffer.allocateDirect(Integer.MAX_VALUE));
        List<Long> blocks = new ArrayList<>();
        Check.thrown(OutOfMemoryError.class, () -> {
            while (true) {
                blocks.add(UNSAFE.allocateMemory(8 << 20));
            }
        });
        work();
        blocks.forEach(UNSAFE::freeMemory);
    }
}

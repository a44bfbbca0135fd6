/*
 * @test id=bounded
 * @summary A virtual thread that yields on its way down can go deeper than its carrier's stack
 * @requires jdk.version.major >= 21
 * @library /lib
 * @run main/othervm -Xss256k -XX:MaxJavaStackTraceDepth=0 DeepStacks
 */

/*
 * @test id=endless
 * @summary One that goes down for ever runs out of heap, and can handle that
 * @requires jdk.version.major >= 21 & vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm -Xmx16m DeepStacks endless
 */

import java.util.concurrent.Callable;
import support.Check;
import support.Virtual;

public class DeepStacks {
    static final int DEPTH = 40_000;

    static int descend(int depth, Callable<Integer> atBottom) throws Exception {
        if (depth % 500 == 0) {
            Thread.yield();
        }
        int[] own = {1};
        return depth == 0 ? atBottom.call() : descend(depth - 1, atBottom) + own[0];
    }

    static int descendLocked(Object lock, int depth) {
        synchronized (lock) {
            if (depth % 500 == 0) {
                Thread.yield();
            }
            return depth == 0 ? 0 : descendLocked(lock, depth - 1) + 1;
        }
    }

    static int overflow() {
        return overflow() + 1;
    }

    static int examine() {
        System.gc();
        Check.thrown(StackOverflowError.class, DeepStacks::overflow);
        int frames = 0;
        for (StackTraceElement element : new Throwable().getStackTrace()) {
            Check.that(!element.getMethodName().equals("runContinuation"), "the carrier's frames are not shown");
            frames += element.getMethodName().equals("descend") ? 1 : 0;
        }
        Check.equal(DEPTH + 1, frames);
        Thread.yield();
        return 0;
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            Virtual.start(() -> Check.thrown(OutOfMemoryError.class, () -> descend(Integer.MAX_VALUE, null))).result();
            return;
        }
        Check.equal(DEPTH, (long) Virtual.start(() -> descend(DEPTH, DeepStacks::examine)).result());
        // Until then a monitor pins its thread.
        if (Runtime.version().feature() >= 24) {
            Check.equal(2 * DEPTH, (long) Virtual.start(() -> descendLocked(new Object(), 2 * DEPTH)).result());
        }
        Callable<Integer> failing = () -> {
            throw new IllegalStateException("from the bottom");
        };
        Callable<Exception> catching = () -> Check.thrown(IllegalStateException.class, () -> descend(DEPTH, failing));
        Check.equal("from the bottom", Virtual.start(catching).result().getMessage());
    }
}

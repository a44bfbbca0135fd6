/*
 * @test
 * @summary Frames of every tier keep their values while they lie in the heap, across collections and deoptimisation
 * @requires jdk.version.major >= 21
 * @library /lib
 * @run main/othervm -Xmx64m Frames
 * @run main/othervm -Xmx64m -Xbatch -XX:CompileThresholdScaling=0.02 Frames
 */

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import support.Check;
import support.Virtual;

public class Frames {
    static class Shape {
        int corners() {
            return 3;
        }
    }

    static class Square extends Shape {
        @Override
        int corners() {
            return 4;
        }
    }

    record Pair(long number, String text) {}

    static volatile Shape shape = new Shape();

    public static void main(String[] args) throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            values(threads);
            invalidation(threads);
            exceptions(threads);
            overflow(threads);
        }
        release();
    }

    static double mix(int depth, long wide, double real, String text, Runnable pause) {
        Pair pair = new Pair(wide * 31, text + depth);
        float narrow = depth / 4f;
        if (depth == 0) {
            pause.run();
            return real;
        }
        double inner = mix(depth - 1, wide + depth, real * 1.5, text, pause);
        if (depth % 3 == 0) {
            pause.run();
        }
        return inner + pair.number() + pair.text().hashCode() + narrow + wide;
    }

    static void values(ExecutorService threads) throws Exception {
        List<Future<?>> all = new ArrayList<>();
        for (int number = 0; number < 20; number++) {
            int seed = number;
            all.add(threads.submit(() -> {
                Thread own = Thread.currentThread();
                for (int round = 0; round < 40; round++) {
                    double expected = mix(12, seed, round, "t" + seed, () -> {});
                    Check.equal(expected, mix(12, seed, round, "t" + seed, Thread::yield));
                    Check.that(Thread.currentThread() == own, "it is the same thread on any carrier");
                }
            }));
        }
        for (Future<?> one : all) {
            System.gc();
            one.get();
        }
    }

    static int count(CountDownLatch gate) throws InterruptedException {
        Pair unescaped = new Pair(shape.corners(), "before");
        gate.await();
        return (int) unescaped.number() * 10 + shape.corners();
    }

    /** The optimiser takes Shape for a leaf, which stops being true while the frames are in the heap. */
    static void invalidation(ExecutorService threads) throws Exception {
        for (int round = 0; round < 3000; round++) {
            CountDownLatch brief = new CountDownLatch(1);
            Future<Integer> answer = threads.submit(() -> count(brief));
            brief.countDown();
            Check.equal(33, (int) answer.get());
        }
        CountDownLatch gate = new CountDownLatch(1);
        Virtual<Integer> late = Virtual.start(() -> count(gate)).await(Thread.State.WAITING);
        shape = (Shape) Class.forName("Frames$Square").getDeclaredConstructor().newInstance();
        System.gc();
        System.gc();
        gate.countDown();
        Check.equal(34, (int) late.result());
    }

    static void exceptions(ExecutorService threads) throws Exception {
        Callable<String> task = () -> {
            try {
                mix(5, 1, 1, "", () -> {
                    Thread.yield();
                    throw new IllegalStateException("thrown after a yield");
                });
                return "nothing";
            } catch (IllegalStateException expected) {
                Thread.yield();
                return expected.getMessage();
            }
        };
        Check.equal("thrown after a yield", threads.submit(task).get());
    }

    static int descend(int depth) {
        if (depth % 4000 == 0 && depth < 20_000) {
            Thread.yield();
        }
        return descend(depth + 1) + 1;
    }

    static void overflow(ExecutorService threads) throws Exception {
        Throwable error = Check.thrown(ExecutionException.class, threads.submit(() -> descend(0))::get).getCause();
        Check.equal(StackOverflowError.class, error.getClass());
    }

    static WeakReference<Object> holdWhileParked() {
        Object held = new Object();
        WeakReference<Object> weak = new WeakReference<>(held);
        LockSupport.parkNanos(1_000_000);
        Check.that(weak.get() == held, "a parked frame keeps its objects");
        return weak;
    }

    static void release() throws Exception {
        Virtual.start(() -> {
            WeakReference<Object> weak = holdWhileParked();
            System.gc();
            Check.equal(null, weak.get());
            return null;
        }).result();
    }
}

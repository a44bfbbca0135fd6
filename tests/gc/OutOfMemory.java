/*
 * @test
 * @summary OutOfMemoryError from every kind of allocation is catchable, harms no live data, and the whole heap is
 *     usable afterwards
 * @library /lib
 * @build OutOfMemory
 * @run driver support.Transcript -Xmx48m OutOfMemory
 */

import static support.Transcript.report;

import java.lang.ref.SoftReference;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

public class OutOfMemory {
    static final class Node {
        final Node next;
        final long a;
        final long b;

        Node(Node next, long a) {
            this.next = next;
            this.a = a;
            b = ~a;
        }
    }

    static Node chain;
    static Object[] hoard;
    static volatile Object garbage;

    /** Fills the heap, then lets go; the result is built only once there is room. */
    static String fill(Supplier<Object> maker) {
        int made = 0;
        try {
            while (true) {
                hoard = new Object[] {hoard, maker.get()};
                made++;
            }
        } catch (OutOfMemoryError e) {
            hoard = null;
            return e.getMessage().startsWith("Java heap space") + ", got somewhere " + (made > 100);
        }
    }

    public static void main(String[] args) throws Exception {
        Map<Integer, String> precious = new HashMap<>();
        for (int i = 0; i < 5000; i++) {
            precious.put(i, "value " + i);
        }
        long max = Runtime.getRuntime().maxMemory();
        System.out.println("maxMemory near the limit: " + (max > 40 << 20 && max <= 48 << 20));
        report("larger than the heap", () -> new byte[100 << 20]);
        report("largest int[]", () -> new int[Integer.MAX_VALUE]);
        report("size wraps at 32 bits", () -> new long[(1 << 29) + 1]);
        report("references", () -> new Object[1 << 30]);
        report("two dimensions", () -> new int[1 << 16][1 << 16]);
        report("by reflection", () -> Array.newInstance(double.class, 1 << 28));
        report("growing a builder", () -> {
            StringBuilder b = new StringBuilder("x");
            while (true) {
                b.append(b);
            }
        });
        report("small objects", () -> {
            long made = 0;
            long intact = 0;
            try {
                while (true) {
                    chain = new Node(chain, made++);
                }
            } catch (OutOfMemoryError e) {
                made--;
            }
            for (Node n = chain; n != null; n = n.next) {
                if (n.a == ~n.b && n.a == made - 1 - intact) {
                    intact++;
                }
            }
            chain = null;
            return "over half a million " + (made > 500_000) + ", damaged " + (made - intact);
        });
        long[] template = new long[2000];
        String text = "t".repeat(10_000);
        report("arrays", () -> fill(() -> new byte[20_000]));
        report("clones", () -> fill(template ::clone));
        report("strings", () -> fill(() -> text + template.length));
        report("with a monitor held", () -> {
            try {
                synchronized (text) {
                    garbage = new long[1 << 27];
                }
            } catch (OutOfMemoryError e) {
                return Thread.holdsLock(text);
            }
            return null;
        });
        report("soft references go first", () -> {
            List<SoftReference<byte[]>> cache = new ArrayList<>();
            for (int i = 0; i < 1500; i++) {
                cache.add(new SoftReference<>(new byte[100_000]));
            }
            return cache.size() + " made, some cleared " + cache.stream().anyMatch(r -> r.get() == null);
        });
        report("four threads at once", () -> {
            boolean[] failed = new boolean[4];
            Thread[] threads = new Thread[4];
            CountDownLatch go = new CountDownLatch(1);
            for (int t = 0; t < 4; t++) {
                int id = t;
                (threads[t] = new Thread(() -> {
                    try {
                        go.await();
                        Object[] mine = null;
                        while (mine == null || mine[1] == null) {
                            Object[] next = new Object[5000];
                            next[0] = mine;
                            mine = next;
                        }
                    } catch (OutOfMemoryError | InterruptedException e) {
                        failed[id] = true;
                    }
                })).start();
            }
            go.countDown();
            for (Thread t : threads) {
                t.join();
            }
            return Arrays.toString(failed);
        });
        report("half the heap afterwards", () -> {
            byte[][] again = new byte[240][100_000];
            return again.length + " " + again[239][99_999];
        });
        for (int i = 0; i < 5000; i++) {
            garbage = new byte[100_000];
        }
        System.out.println("live data: " + precious.size() + " " + precious.hashCode());
    }
}

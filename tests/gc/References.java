/*
 * @test
 * @summary Weak, soft and phantom references, finalizers and Cleaners: what is kept, what is cleared, and in which
 *     order
 * @library /lib
 * @build References
 * @run driver support.Transcript -Xmx64m References
 */

import static support.Transcript.report;

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

@SuppressWarnings("deprecation")
public class References {
    static volatile Object strong;
    static volatile Object garbage;
    static volatile Phoenix risen;
    static final AtomicInteger finalized = new AtomicInteger();
    static final AtomicInteger cleaned = new AtomicInteger();

    static final class Phoenix {
        final int[] payload = {42};

        @Override
        protected void finalize() {
            finalized.incrementAndGet();
            risen = this;
        }
    }

    static final class Thrower {
        @Override
        protected void finalize() {
            finalized.incrementAndGet();
            throw new IllegalStateException();
        }
    }

    static final class Tagged extends WeakReference<Object> {
        final int[] tag;

        Tagged(Object o, ReferenceQueue<Object> q, int n) {
            super(o, q);
            tag = new int[] {n};
        }

        @Override
        public void clear() {
            throw new AssertionError("the collector must not call this");
        }
    }

    static void exhaust() {
        List<byte[]> all = new ArrayList<>();
        while (true) {
            all.add(new byte[50_000]);
        }
    }

    static void churn() {
        for (int i = 0; i < 20_000; i++) {
            garbage = new byte[10_000];
        }
    }

    /** Collects until the condition holds, for a few seconds at most. */
    static boolean eventually(BooleanSupplier condition) throws InterruptedException {
        for (int i = 0; i < 60; i++) {
            if (condition.getAsBoolean()) {
                return true;
            }
            System.gc();
            Thread.sleep(2 + 2 * i);
        }
        return condition.getAsBoolean();
    }

    public static void main(String[] args) {
        report("strongly held", () -> {
            strong = new int[] {7};
            Reference<Object> weak = new WeakReference<>(strong);
            Reference<Object> phantom = new PhantomReference<>(strong, null);
            churn();
            System.gc();
            return (weak.get() == strong) + " " + phantom.refersTo(strong) + " " + phantom.get();
        });
        report("System.gc clears weak references together", () -> {
            Object[] cycle = new Object[1];
            cycle[0] = new Object[] {cycle};
            Reference<Object> a = new WeakReference<>(cycle);
            Reference<Object> b = new WeakReference<>(cycle[0]);
            cycle = null;
            System.gc();
            return a.get() + " " + b.get();
        });
        report("a soft reference holds a weak one", () -> {
            Reference<Object> soft = new SoftReference<>(new Object[] {new int[1]});
            Reference<Object> weak = new WeakReference<>(((Object[]) soft.get())[0]);
            System.gc();
            String before = (soft.get() != null) + " " + (weak.get() != null);
            try {
                exhaust();
            } catch (OutOfMemoryError e) {
                return before + ", after running out " + soft.get() + " " + weak.get();
            }
            return null;
        });
        report("20,000 references, every third referent kept", () -> {
            ReferenceQueue<Object> queue = new ReferenceQueue<>();
            List<Object> kept = new ArrayList<>();
            List<Tagged> refs = new ArrayList<>();
            for (int i = 0; i < 20_000; i++) {
                strong = new long[] {i};
                refs.add(new Tagged(strong, queue, i));
                if (i % 3 == 0) {
                    kept.add(strong);
                }
                garbage = new byte[5000];
            }
            strong = null;
            long[] seen = new long[2];
            eventually(() -> {
                for (Tagged t; (t = (Tagged) queue.poll()) != null; seen[0]++) {
                    seen[1] += t.tag[0];
                }
                return seen[0] >= 20_000 - kept.size();
            });
            return Arrays.toString(seen) + " still right "
                    + refs.stream().filter(t -> t.tag[0] % 3 == 0 && t.get() == kept.get(t.tag[0] / 3)).count();
        });
        report("cleared or unreachable references are not queued", () -> {
            ReferenceQueue<Object> queue = new ReferenceQueue<>();
            strong = new Object();
            Reference<Object> cleared = new WeakReference<>(strong, queue);
            Reference<Object> witness = new WeakReference<>(strong, queue);
            cleared.clear();
            garbage = new WeakReference<>(strong, queue);
            garbage = null;
            System.gc();
            strong = null;
            System.gc();
            return (queue.remove(10_000) == witness) + " " + queue.remove(50) + " " + witness.enqueue() + " "
                    + cleared.enqueue();
        });
        report("weak, then finalizer, then phantom", () -> {
            ReferenceQueue<Object> queue = new ReferenceQueue<>();
            strong = new Phoenix();
            Reference<Object> weak = new WeakReference<>(strong);
            Reference<Object> inner = new WeakReference<>(((Phoenix) strong).payload);
            Reference<Object> phantom = new PhantomReference<>(strong, queue);
            strong = null;
            eventually(() -> risen != null);
            System.gc();
            String first = weak.get() + " " + inner.get() + " " + risen.payload[0] + " " + queue.poll();
            risen = null;
            return first + ", second death " + eventually(() -> queue.poll() == phantom) + ", finalized " + finalized;
        });
        report("finalizers that throw", () -> {
            finalized.set(0);
            for (int i = 0; i < 5000; i++) {
                new Thrower();
            }
            eventually(() -> finalized.get() >= 5000);
            return finalized;
        });
        report("Cleaner", () -> {
            Cleaner cleaner = Cleaner.create();
            strong = new Object();
            Cleaner.Cleanable manual = cleaner.register(strong, () -> cleaned.addAndGet(10_000));
            for (int i = 0; i < 1000; i++) {
                cleaner.register(new Object(), cleaned::incrementAndGet);
            }
            eventually(() -> cleaned.get() >= 1000);
            int automatic = cleaned.get();
            manual.clean();
            manual.clean();
            return automatic + " " + cleaned;
        });
        report("WeakHashMap", () -> {
            Map<Object, Object> map = new WeakHashMap<>();
            for (int i = 0; i < 1000; i++) {
                Object key = new Object();
                map.put(key, i % 100 == 99 ? List.of(key) : "value");
            }
            map.put("literal", "value");
            eventually(() -> map.size() <= 11);
            return map.size();
        });
        report("interned strings die", () -> {
            Reference<String> r = new WeakReference<>(("rare " + finalized).intern());
            return eventually(() -> r.refersTo(null));
        });
        report("reachabilityFence in hot code", () -> {
            int early = 0;
            for (int i = 1; i <= 300_000; i++) {
                Object o = new Object();
                Reference<Object> r = new WeakReference<>(o);
                if (i % 60_000 == 0) {
                    System.gc();
                }
                if (r.get() == null) {
                    early++;
                }
                Reference.reachabilityFence(o);
            }
            return early;
        });
    }
}

/*
 * @test
 * @summary Old objects are the only holders of young ones, stored by every route a reference can take, while
 *     several threads allocate
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @build OldToYoung
 * @run driver support.Transcript -Xmx64m OldToYoung
 */

/*
 * @test id=stress
 * @summary The same, with forced collections far enough apart for it to finish
 * @requires vm.opt.StressGC != null
 * @library /lib
 * @build OldToYoung
 * @run driver support.Transcript -XX:StressGC=2000 -Xmx64m OldToYoung
 */

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.stream.IntStream;

public class OldToYoung {
    static final class Leaf {
        final int id;
        final long[] data;

        Leaf(int id) {
            this.id = id;
            data = new long[] {id * 31L};
        }
    }

    static final class Holder implements Cloneable {
        long before;
        Leaf plain;
        byte between;
        volatile Leaf shared;

        Holder copy() {
            try {
                return (Holder) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static final String[] ROUTES = {
        "putfield", "volatile", "aastore", "arraycopy", "overlappingCopy", "fill", "Field.set", "Array.set",
        "MethodHandle", "compareAndSet", "getAndSet", "setRelease", "clone", "largeCopyOf", "putstatic",
    };
    static final int SLOTS = 2000;
    static final int ROUNDS = 12;
    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Leaf[].class);
    static final VarHandle SHARED;
    static final MethodHandle SETTER;
    static final Field PLAIN;
    static {
        try {
            PLAIN = Holder.class.getDeclaredField("plain");
            SETTER = MethodHandles.lookup().unreflectSetter(PLAIN);
            SHARED = MethodHandles.lookup().findVarHandle(Holder.class, "shared", Leaf.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
    static Leaf[] viaStatic = new Leaf[SLOTS];
    static volatile Object garbage;

    static final class Route {
        final int kind;
        final Holder[] holders = new Holder[SLOTS];
        Leaf[] array;
        long sum;
        long bad;

        Route(int kind) {
            this.kind = kind;
            Arrays.setAll(holders, i -> new Holder());
            array = new Leaf[kind == 13 ? 400_000 : SLOTS * 37 + 2];
        }

        void store(int slot, Leaf leaf) throws Throwable {
            Holder h = holders[slot];
            int at = slot * 37 + 1;
            switch (kind) {
                case 0 -> h.plain = leaf;
                case 1 -> h.shared = leaf;
                case 2 -> array[at] = leaf;
                case 3 ->
                    System.arraycopy(
                            slot % 2 == 0 ? new Object[] {null, leaf} : new Leaf[] {null, leaf}, 0, array, at - 1, 2);
                case 4 -> {
                    array[at + 35] = leaf;
                    System.arraycopy(array, at + 35, array, at, 1);
                    System.arraycopy(array, at + 1, array, at + 2, 34);
                }
                case 5 -> Arrays.fill(array, at, at + 20, leaf);
                case 6 -> PLAIN.set(h, leaf);
                case 7 -> Array.set(array, at, leaf);
                case 8 -> SETTER.invokeExact(h, leaf);
                case 9 -> ELEMENT.compareAndSet(array, at, array[at], leaf);
                case 10 -> SHARED.getAndSet(h, leaf);
                case 11 -> SHARED.setRelease(h, leaf);
                case 12 -> {
                    h.plain = leaf;
                    holders[slot] = h.copy();
                }
                case 13 -> {
                    array[at] = leaf;
                    if (slot == SLOTS - 1) {
                        array = leaf.id % 2 == 0 ? array.clone() : Arrays.copyOf(array, array.length);
                    }
                }
                default -> {
                    viaStatic[slot] = leaf;
                    if (slot % 500 == 499) {
                        viaStatic = viaStatic.clone();
                    }
                }
            }
        }

        Leaf load(int slot) {
            return switch (kind) {
                case 0, 6, 8, 12 -> holders[slot].plain;
                case 1, 10, 11 -> holders[slot].shared;
                case 14 -> viaStatic[slot];
                default -> array[slot * 37 + 1];
            };
        }

        void round(int round) throws Throwable {
            for (int slot = 0; slot < SLOTS; slot++) {
                store(slot, new Leaf(slot * 13 + round));
            }
            for (int i = 0; i < 2500; i++) {
                garbage = new long[500];
            }
            for (int slot = 0; slot < SLOTS; slot++) {
                Leaf leaf = load(slot);
                if (leaf.id != slot * 13 + round || leaf.data[0] != leaf.id * 31L) {
                    bad++;
                }
                sum += leaf.data[0] * (kind + 1);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Route[] routes = new Route[ROUTES.length];
        Arrays.setAll(routes, Route::new);
        int[] hashes = Arrays.stream(routes[0].holders).mapToInt(System::identityHashCode).toArray();
        System.gc();
        Thread[] threads = new Thread[3];
        for (int t = 0; t < threads.length; t++) {
            int first = t;
            (threads[t] = new Thread(() -> {
                try {
                    for (int round = 0; round < ROUNDS; round++) {
                        for (int k = first; k < routes.length; k += 3) {
                            routes[k].round(round);
                        }
                    }
                } catch (Throwable e) {
                    System.out.println("failed: " + e);
                }
            })).start();
        }
        for (Thread t : threads) {
            t.join();
        }
        for (Route r : routes) {
            System.out.println(ROUTES[r.kind] + ": sum " + r.sum + ", damaged " + r.bad);
        }
        System.gc();
        System.out.println("identity hashes unchanged: "
                + IntStream.range(0, SLOTS)
                        .filter(i -> hashes[i] == System.identityHashCode(routes[0].holders[i]))
                        .count());
    }
}

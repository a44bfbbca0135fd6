/*
 * @test
 * @summary Marking cycles lose no object that is moved while they run, and clear references and unload classes
 * @library /lib
 * @requires java.vm.name ~= ".*bromo.*"
 * @run main/othervm -Xmx256m -XX:G1PeriodicGCInterval=1 -XX:+VerifyHeap ConcurrentCycles
 */

import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import support.Check;

/** The verifier fails at the remark if marking has missed a reachable object. */
public class ConcurrentCycles {
    private static final int ITEMS = 20_000;

    private static Object ballast;

    /** Takes an item out of its place in the old generation, so that only a barrier can tell marking of it. */
    interface Store {
        Object take(int index);
    }

    static final class Box {
        Object item;
    }

    public static void main(String[] args) throws Exception {
        for (int kind = 0; kind < 6; kind++) {
            moveDuringCycles(kind);
        }
        unloadsWithoutFullCollection();
    }

    private static Object[] items() {
        Object[] items = new Object[ITEMS];
        Arrays.setAll(items, index -> new int[] {index});
        return items;
    }

    private static Store store(int kind) {
        Object[] items = items();
        return switch (kind) {
            case 0 -> index -> {
                Object item = items[index];
                items[index] = null;
                return item;
            };
            case 1 -> index -> {
                Object item = items[index];
                System.arraycopy(new Object[1], 0, items, index, 1);
                return item;
            };
            case 2 -> fields(items);
            case 3 -> weak(items);
            default -> atomic(new AtomicReferenceArray<>(items), kind == 4);
        };
    }

    private static Store fields(Object[] items) {
        Box[] boxes = new Box[ITEMS];
        for (int index = 0; index < ITEMS; index++) {
            boxes[index] = new Box();
            boxes[index].item = items[index];
        }
        return index -> {
            Object item = boxes[index].item;
            boxes[index].item = null;
            return item;
        };
    }

    /** The items are strongly reachable until the first is taken. After that, each may be gone. */
    private static Store weak(Object[] items) {
        List<WeakReference<Object>> references = Arrays.stream(items).map(WeakReference::new).toList();
        return index -> {
            if (index == 0) {
                Arrays.fill(items, null);
            }
            Object item = references.get(index).get();
            return item != null ? item : new int[] {index};
        };
    }

    private static Store atomic(AtomicReferenceArray<Object> items, boolean compares) {
        if (compares) {
            return index -> items.compareAndExchange(index, items.get(index), null);
        }
        return index -> items.getAndSet(index, null);
    }

    /** Marking reaches the store only at the end of a long list. */
    private static void hide(Store store) {
        Object list = store;
        for (int i = 0; i < 200_000; i++) {
            Box box = new Box();
            box.item = list;
            list = box;
        }
        ballast = list;
    }

    private static Store find() {
        Object list = ballast;
        while (list instanceof Box box) {
            list = box.item;
        }
        return (Store) list;
    }

    private static void moveDuringCycles(int kind) throws InterruptedException {
        hide(store(kind));
        System.gc();
        Object[] taken = new Object[ITEMS];
        for (int start = 0; start < ITEMS; start += 1000) {
            take(taken, start, start + 1000);
            Thread.sleep(1);
        }
        for (int index = 0; index < ITEMS; index++) {
            Check.equal(index, ((int[]) taken[index])[0]);
        }
    }

    private static void take(Object[] taken, int start, int end) {
        Store store = find();
        for (int index = start; index < end; index++) {
            taken[index] = store.take(index);
        }
    }

    private static void unloadsWithoutFullCollection() throws Exception {
        ballast = null;
        byte[] bytes;
        try (var file = ConcurrentCycles.class.getResourceAsStream("ConcurrentCycles$Box.class")) {
            bytes = file.readAllBytes();
        }
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        WeakReference<Class<?>> watched = new WeakReference<>(hidden);
        ballast = hidden;
        System.gc();
        Check.equal(true, watched.refersTo(hidden));

        var classes = ManagementFactory.getClassLoadingMXBean();
        long unloaded = classes.getUnloadedClassCount();
        hidden = null;
        ballast = null;
        while (!watched.refersTo(null)) {
            Thread.sleep(1);
        }
        Check.equal(true, classes.getUnloadedClassCount() > unloaded);
    }
}

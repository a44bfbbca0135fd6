/*
 * @test
 * @summary Code may go on giving the old value of a final that has been overwritten, but never one that has been freed
 * @requires java.vm.name ~= ".*bromo.*" & vm.opt.StressGC == null & vm.compMode != "Xint"
 * @library /lib
 * @modules java.base/jdk.internal.misc
 * @run main/othervm -Xmx128m -Xbatch -XX:G1PeriodicGCInterval=50 OverwrittenFinal
 */

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import jdk.internal.misc.Unsafe;
import support.Check;

public class OverwrittenFinal {
    record Holder(long[] table) {}

    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final GarbageCollectorMXBean YOUNG = ManagementFactory.getGarbageCollectorMXBeans().get(0);
    static final long[] TABLE = new long[100];
    static final Holder HOLDER = new Holder(new long[100]);
    /** Marking takes a while over this. */
    static Object[] chain;
    static long[] direct;
    static long[] indirect;

    static void keep() {
        direct = TABLE;
        indirect = HOLDER.table;
    }

    static void awaitPause() throws InterruptedException {
        long count = YOUNG.getCollectionCount();
        while (YOUNG.getCollectionCount() == count) {
            Thread.sleep(1);
        }
    }

    static void warmUp() {
        for (int i = 0; i < 200; i++) {
            keep();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 200; i++) {
            warmUp();
        }
        for (int i = 0; i < 1_500_000; i++) {
            chain = new Object[] {chain};
        }
        var oldDirect = new WeakReference<>(direct);
        var oldIndirect = new WeakReference<>(indirect);
        long[] replacement = new long[100];
        direct = null;
        indirect = null;
        System.gc();
        Field table = OverwrittenFinal.class.getDeclaredField("TABLE");
        UNSAFE.putReferenceVolatile(UNSAFE.staticFieldBase(table), UNSAFE.staticFieldOffset(table), replacement);
        UNSAFE.putReferenceVolatile(HOLDER, UNSAFE.objectFieldOffset(Holder.class, "table"), replacement);

        // By then marking has scanned the statics, and is in the chain.
        awaitPause();
        Thread.sleep(10);
        keep();
        awaitPause();
        Check.that(direct == replacement || oldDirect.refersTo(direct), "a static's old value is alive");
        Check.that(indirect == replacement || oldIndirect.refersTo(indirect), "a field's old value is alive");
    }
}

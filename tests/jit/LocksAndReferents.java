/*
 * @test
 * @summary Thread.holdsLock and Reference.clear work in optimised code
 * @requires vm.compMode != "Xint" & vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm -Xbatch LocksAndReferents
 */

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import support.Check;

public class LocksAndReferents {
    static final int ROUNDS = 30_000;

    static void betweenRegions(Object monitor) {
        boolean inside;
        synchronized (monitor) {
            inside = Thread.holdsLock(monitor);
        }
        boolean between = Thread.holdsLock(monitor);
        synchronized (monitor) {
            inside &= Thread.holdsLock(monitor);
        }
        Check.that(inside && !between, "a monitor is held only within its regions");
    }

    /** Asks from under so many other monitors, none of which escapes. */
    static boolean holdsBeneath(int depth, Object monitor) {
        Object other = new Object();
        synchronized (other) {
            Check.that(Thread.holdsLock(other), "a new object's monitor is held");
            return depth == 0 ? Thread.holdsLock(monitor) : holdsBeneath(depth - 1, monitor);
        }
    }

    static void clear(Reference<Object> reference, Object referent) {
        Check.that(reference.refersTo(referent), "it refers to its referent");
        reference.clear();
        Check.that(reference.refersTo(null) && reference.get() == null, "it is cleared");
    }

    public static void main(String[] args) {
        Object monitor = new Object();
        for (int round = 0; round < ROUNDS; round++) {
            betweenRegions(monitor);
            Check.that(!holdsBeneath(round % 50, monitor), "it is not held");
            synchronized (monitor) {
                Check.that(holdsBeneath(round % 50, monitor), "it is held");
            }
            clear(new WeakReference<>(monitor), monitor);
            clear(new SoftReference<>(monitor), monitor);
            clear(new PhantomReference<>(monitor, null), monitor);
        }
        Check.thrown(NullPointerException.class, () -> holdsBeneath(0, null));
    }
}

/*
 * @test
 * @summary Local references are reused and have no limit, and threads with small stacks can attach
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm/native Capacities
 */

import java.time.Year;
import support.Check;

public class Capacities {
    static final int REFUSED = 0;

    Capacities next = this;

    /** Follows the list, and deletes each reference once it has the next. Returns how many were different. */
    static native int referencesToWalk(Capacities first, int steps, boolean inOwnFrames);

    /** Makes so many references, collects garbage, and tells whether all still lead to the object. */
    static native boolean hoard(Object object, int count);

    /** Calls {@link #work} on a new thread. */
    static native int onStackOf(int kibibytes, int depth);

    static int down(int depth) {
        return depth == 0 ? String.format("%s", Year.of(2000)).length() : 1 + down(depth - 1);
    }

    static int work(int depth) {
        try {
            return down(depth);
        } catch (StackOverflowError error) {
            return -1;
        }
    }

    public static void main(String[] args) {
        System.loadLibrary("Capacities");
        Check.that(referencesToWalk(new Capacities(), 100_000, false) < 100, "deleted references serve again");
        Check.that(referencesToWalk(new Capacities(), 100_000, true) < 100, "also for the result of a frame");
        Check.that(hoard(new Object(), 5_000_000), "five million references are roots");

        // HotSpot crashes on some of these.
        if (System.getProperty("java.vm.name").contains("bromo")) {
            for (int size = 24; size <= 64; size += 8) {
                Check.equal(REFUSED, onStackOf(size, 0));
            }
        }
        Check.equal(604, onStackOf(256, 600));
        for (int size : new int[] {128, 256, 400, 4096}) {
            Check.equal(4, onStackOf(size, 0));
            Check.equal(-1, onStackOf(size, Integer.MAX_VALUE));
        }
    }
}

/*
 * @test
 * @summary Handlers run after an OutOfMemoryError, even in optimised code and while the heap is still full
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm -Xmx16m -Xbatch FullHeap
 */

import java.util.concurrent.locks.ReentrantLock;
import support.Check;

public class FullHeap {
    record Node(Node next, long first, long second) {}

    /** Optimised code allocates none of these, so it must when it meets the error. */
    static final class Progress implements AutoCloseable {
        int steps;

        @Override
        public void close() {
            closed++;
        }
    }

    static final ReentrantLock LOCK = new ReentrantLock();
    static final long[][] ARRAYS = new long[20_000][];
    static volatile Node kept;
    static int closed;
    static Progress failed;
    static OutOfMemoryError thrown;
    static String note;

    static void withResourceAndLock(int length) {
        LOCK.lock();
        try (Progress progress = new Progress()) {
            Node list = null;
            for (; progress.steps < length; progress.steps++) {
                list = new Node(list, length, length);
            }
            kept = list;
        } finally {
            LOCK.unlock();
        }
    }

    static void withHandler(int length) {
        Progress progress = new Progress();
        try {
            Node list = null;
            for (; progress.steps < length; progress.steps++) {
                list = new Node(list, length, length);
            }
            kept = list;
        } catch (OutOfMemoryError error) {
            failed = progress;
        }
    }

    static void fillForGood() {
        try {
            while (true) {
                kept = new Node(kept, 0, 0);
            }
        } catch (OutOfMemoryError error) {
            thrown = error;
            note = "a literal that is new";
        }
    }

    /** Each frame has an array that escapes only in its handler. */
    static void descend(int depth, boolean fills) {
        long[] own = {depth, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        try {
            if (depth > 0) {
                descend(depth - 1, fills);
            }
            while (fills) {
                kept = new Node(kept, 0, 0);
            }
        } catch (OutOfMemoryError error) {
            ARRAYS[depth] = own;
            throw error;
        }
    }

    static void handleInEveryFrame() {
        for (int i = 0; i < 5_000; i++) {
            descend(5, false);
        }
        try {
            descend(ARRAYS.length - 1, true);
        } catch (OutOfMemoryError expected) {
            kept = null;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        fillForGood();
        kept = null;
        Check.equal(21, note.length());
        Check.equal("fillForGood", thrown.getStackTrace()[0].getMethodName());

        for (int i = 0; i < 30_000; i++) {
            withResourceAndLock(5);
            withHandler(5);
        }
        closed = 0;
        Check.thrown(OutOfMemoryError.class, () -> withResourceAndLock(Integer.MAX_VALUE));
        Check.equal(1, closed);
        Check.that(!LOCK.isLocked(), "finally has run");
        withHandler(Integer.MAX_VALUE);
        Check.that(failed.steps > 100_000, "the handler has seen how far the loop got");

        Thread deep = new Thread(null, FullHeap::handleInEveryFrame, "deep", 32 << 20);
        deep.start();
        deep.join();
        for (int depth = 0; depth < ARRAYS.length; depth++) {
            Check.equal(depth, ARRAYS[depth][0]);
        }
    }
}

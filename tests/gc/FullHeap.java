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

    public static void main(String[] args) {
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
    }
}

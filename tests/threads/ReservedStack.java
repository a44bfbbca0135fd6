/*
 * @test
 * @summary A stack overflow does not leave a ReentrantLock half taken
 * @library /lib
 * @run main ReservedStack
 */

import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import support.Check;

public class ReservedStack {
    /** How many of the deepest frames try a lock. */
    private static final int ATTEMPTS = 200;

    private final ReentrantLock[] locks =
        Stream.generate(ReentrantLock::new).limit(ATTEMPTS).toArray(ReentrantLock[]::new);
    private int next;

    private void descend() {
        try {
            descend();
        } catch (StackOverflowError expected) {
            // There is a little more room in each frame on the way back.
        }
        if (next < ATTEMPTS) {
            locks[next++].lock();
        }
    }

    public static void main(String[] args) {
        ReentrantLock linked = new ReentrantLock();
        linked.lock();
        linked.unlock();

        ReservedStack test = new ReservedStack();
        test.descend();
        for (ReentrantLock lock : test.locks) {
            Check.equal(lock.isLocked(), lock.isHeldByCurrentThread());
        }
        Check.that(test.locks[ATTEMPTS - 1].isLocked(), "the last attempt had room");
    }
}

/*
 * @test
 * @summary A thread that holds thousands of monitors knows which are its own, as they come and go and objects move
 * @library /lib
 * @run main DeepLocks
 */

import java.util.Random;
import java.util.concurrent.CountDownLatch;
import support.Check;

public class DeepLocks {
    static final int DEEPEST = 600;
    static final Random RANDOM = new Random(7);
    static final Object[] LOCKS = new Object[1500];
    /** How often the thread has entered each. */
    static final int[] ENTRIES = new int[LOCKS.length];
    static final Object FOREIGN = new Object();
    static int steps;

    /** A random walk up and down the stack. */
    static void walk(int depth) {
        while (steps < 40_000) {
            if (++steps % 10_000 == 0) {
                System.gc();
            }
            int asked = RANDOM.nextInt(LOCKS.length);
            Check.equal(ENTRIES[asked] > 0, Thread.holdsLock(LOCKS[asked]));
            Check.that(!Thread.holdsLock(FOREIGN), "another thread's monitor is not this one's");
            if (depth > 0 && (depth == DEEPEST || RANDOM.nextInt(100) < 48)) {
                return;
            }
            int next = RANDOM.nextInt(LOCKS.length);
            synchronized (LOCKS[next]) {
                ENTRIES[next]++;
                walk(depth + 1);
                ENTRIES[next]--;
            }
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        java.util.Arrays.setAll(LOCKS, index -> new Object());
        var failure = new Throwable[1];
        var done = new CountDownLatch(1);
        Runnable walker = () -> {
            try {
                walk(0);
            } catch (Throwable thrown) {
                failure[0] = thrown;
            }
            done.countDown();
        };
        synchronized (FOREIGN) {
            new Thread(walker).start();
            done.await();
        }
        Check.equal(null, failure[0]);
        for (Object lock : LOCKS) {
            synchronized (lock) {
                Check.that(Thread.holdsLock(lock), "every monitor has been released");
            }
        }
    }
}

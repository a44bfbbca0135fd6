/*
 * @test
 * @summary Another thread can be stopped or suspended, in a loop of any tier or in a wait
 * @comment Later libraries have neither.
 * @requires jdk.version.major == 17
 * @library /lib
 */

import java.util.concurrent.CountDownLatch;
import support.Check;

@SuppressWarnings({"deprecation", "removal"})
public class Stopping {
    private static volatile long progress;
    private static volatile Throwable caught;

    public static void main(String[] args) throws Exception {
        stops(Stopping::spin, 100);
        stops(() -> Thread.sleep(Long.MAX_VALUE), 1);
        stops(() -> new CountDownLatch(1).await(), 1);

        Thread unborn = new Thread(() -> caught = new Error("it ran"));
        caught = null;
        unborn.stop();
        unborn.start();
        unborn.join();
        Check.equal(null, caught);

        Thread spinner = new Thread(Stopping::spin);
        spinner.setUncaughtExceptionHandler((thread, thrown) -> caught = thrown);
        spinner.start();
        for (int round = 0; round < 5; round++) {
            for (long before = progress; progress == before; ) {
                Thread.yield();
            }
            spinner.suspend();
            Thread.sleep(20);
            long frozen = progress;
            System.gc();
            Check.equal(frozen, progress);
            spinner.resume();
        }
        spinner.stop();
        spinner.join();
        Check.equal(ThreadDeath.class, caught.getClass());
    }

    private static void spin() {
        while (true) {
            progress++;
        }
    }

    private static void stops(Check.Action work, int millis) throws Exception {
        CountDownLatch started = new CountDownLatch(1);
        Object lock = new Object();
        Thread victim = new Thread(() -> {
            try {
                synchronized (lock) {
                    started.countDown();
                    work.run();
                }
            } catch (Throwable thrown) {
                caught = Thread.holdsLock(lock) ? new Error("the lock is still held") : thrown;
            }
        });
        victim.start();
        started.await();
        Thread.sleep(millis);
        victim.stop();
        victim.join();
        Check.equal(ThreadDeath.class, caught.getClass());
    }
}

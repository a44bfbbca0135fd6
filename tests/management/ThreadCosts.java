/*
 * @test
 * @summary The thread bean counts each thread's bytes and waits, and gives no time to a thread that has not run
 * @library /lib
 * @run main/othervm -Xmx32m ThreadCosts
 */

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Semaphore;
import support.Check;

public class ThreadCosts {
    private static final ThreadMXBean BEAN = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    /** With a header of 16 bytes. */
    private static final int ARRAY_SIZE = 4096;
    private static final int TOTAL = 10_000 * ARRAY_SIZE;
    private static final int SLACK = 200_000;

    static volatile byte[] sink;

    public static void main(String[] args) throws Exception {
        newThreads();
        allocation();
        contention();
    }

    /** A thread may be alive before the system runs it, and may have the record of one that has ended. */
    private static void newThreads() throws InterruptedException {
        while (BEAN.getCurrentThreadCpuTime() < 100_000_000) {
            Thread.onSpinWait();
        }
        for (int i = 0; i < 50; i++) {
            Semaphore gate = new Semaphore(0);
            Thread thread = new Thread(gate::acquireUninterruptibly);
            thread.start();
            long time = BEAN.getThreadCpuTime(thread.getId());
            Check.that(time >= 0 && time < 100_000_000, time + " ns are its own");
            gate.release();
            thread.join();
        }
    }

    private static void allocate() {
        for (int i = 0; i < TOTAL / ARRAY_SIZE; i++) {
            sink = new byte[ARRAY_SIZE - 16];
        }
    }

    private static void checkCount(long bytes) {
        Check.that(bytes >= TOTAL && bytes < TOTAL + SLACK, bytes + " is about " + TOTAL);
    }

    private static void allocation() throws InterruptedException {
        long before = BEAN.getCurrentThreadAllocatedBytes();
        allocate();
        checkCount(BEAN.getCurrentThreadAllocatedBytes() - before);

        Semaphore done = new Semaphore(0);
        Semaphore gate = new Semaphore(0);
        Thread other = new Thread(() -> {
            allocate();
            done.release();
            gate.acquireUninterruptibly();
        });
        other.start();
        done.acquire();
        checkCount(BEAN.getThreadAllocatedBytes(other.getId()));
        gate.release();
        other.join();
        Check.equal(-1, BEAN.getThreadAllocatedBytes(other.getId()));
    }

    private static void contention() throws InterruptedException {
        long id = Thread.currentThread().getId();
        Check.equal(-1, BEAN.getThreadInfo(id).getWaitedTime());
        BEAN.setThreadContentionMonitoringEnabled(true);
        Object lock = new Object();
        Thread other = new Thread(() -> {
            synchronized (lock) {
                sink = null;
            }
        });
        synchronized (lock) {
            other.start();
            while (other.getState() != Thread.State.BLOCKED) {
                Thread.onSpinWait();
            }
            Thread.sleep(50);
            Check.that(BEAN.getThreadInfo(other.getId()).getBlockedTime() >= 40, "the blocking is timed");
            Check.that(BEAN.getThreadInfo(id).getWaitedTime() >= 40, "the sleep is timed");
        }
    }
}

/*
 * @test
 * @summary The thread bean counts and times threads, says which locks they hold and want, and finds deadlocks
 * @library /lib
 * @run main Threads
 */

import java.lang.management.LockInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.ReentrantLock;
import support.Check;

public class Threads {
    private static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();

    public static void main(String[] args) throws Exception {
        counts();
        cpuTime();
        waiting();
        Check.equal(null, BEAN.findDeadlockedThreads());
        long[] onMonitors = monitorDeadlock();
        mixedDeadlock(onMonitors);
    }

    private static Thread start(Check.Action action) {
        Thread thread = new Thread(() -> {
            try {
                action.run();
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static ThreadInfo describe(Thread thread) {
        return BEAN.getThreadInfo(new long[] {thread.getId()}, true, true)[0];
    }

    /** Waits until the thread is held up by a lock of this owner, which may be null. */
    private static ThreadInfo stuck(Thread thread, Thread.State state, Thread owner) throws InterruptedException {
        while (true) {
            ThreadInfo info = BEAN.getThreadInfo(thread.getId());
            if (info.getThreadState() == state && info.getLockOwnerId() == (owner == null ? -1 : owner.getId())) {
                return describe(thread);
            }
            Thread.sleep(1);
        }
    }

    private static long[] sorted(long... ids) {
        return Arrays.stream(ids).sorted().toArray();
    }

    private static void counts() throws InterruptedException {
        BEAN.resetPeakThreadCount();
        int live = BEAN.getThreadCount();
        int daemons = BEAN.getDaemonThreadCount();
        long started = BEAN.getTotalStartedThreadCount();
        Phaser phaser = new Phaser(2);
        Thread thread = start(() -> phaser.awaitAdvance(phaser.arriveAndAwaitAdvance()));
        phaser.arriveAndAwaitAdvance();
        Check.equal(live + 1, BEAN.getThreadCount());
        Check.equal(daemons + 1, BEAN.getDaemonThreadCount());
        Check.that(Arrays.stream(BEAN.getAllThreadIds()).anyMatch(id -> id == thread.getId()), "it is listed");
        Check.that(BEAN.getThreadCpuTime(thread.getId()) > 0, "it has used the processor");

        phaser.forceTermination();
        thread.join();
        Check.equal(live, BEAN.getThreadCount());
        Check.equal(live + 1, BEAN.getPeakThreadCount());
        Check.equal(started + 1, BEAN.getTotalStartedThreadCount());
        while (BEAN.getThreadCpuTime(thread.getId()) != -1) {
            Thread.sleep(1);
        }
        Check.equal(null, BEAN.getThreadInfo(thread.getId()));
    }

    private static void cpuTime() {
        long total = BEAN.getCurrentThreadCpuTime();
        long user = BEAN.getCurrentThreadUserTime();
        while (BEAN.getCurrentThreadUserTime() == user) {
            Thread.onSpinWait();
        }
        Check.that(BEAN.getCurrentThreadCpuTime() > total, "user time is part of the total");
        BEAN.setThreadCpuTimeEnabled(false);
        Check.equal(-1, BEAN.getCurrentThreadCpuTime());
        BEAN.setThreadCpuTimeEnabled(true);
    }

    private static void holdAndWait(Object held, Object awaited) throws InterruptedException {
        synchronized (held) {
            waitOn(awaited);
        }
    }

    private static void waitOn(Object awaited) throws InterruptedException {
        synchronized (awaited) {
            while (true) {
                awaited.wait();
            }
        }
    }

    private static void waiting() throws InterruptedException {
        Object held = new int[0];
        Object awaited = new long[0];
        ReentrantLock lock = new ReentrantLock();
        Thread thread = start(() -> {
            lock.lock();
            holdAndWait(held, awaited);
        });
        ThreadInfo info = stuck(thread, Thread.State.WAITING, null);
        Check.equal(System.identityHashCode(awaited), info.getLockInfo().getIdentityHashCode());
        Check.that(info.getWaitedCount() > 0 && info.isDaemon(), "a daemon has waited");

        MonitorInfo[] monitors = info.getLockedMonitors();
        Check.equal(List.of("[I"), Arrays.stream(monitors).map(LockInfo::getClassName).toList());
        Check.equal("holdAndWait", monitors[0].getLockedStackFrame().getMethodName());
        Check.equal(1, info.getLockedSynchronizers().length);
        Check.contains("ReentrantLock", info.getLockedSynchronizers()[0].getClassName());

        Check.equal(0, BEAN.getThreadInfo(thread.getId()).getStackTrace().length);
        Check.equal(2, BEAN.getThreadInfo(thread.getId(), 2).getStackTrace().length);
        Check.equal(BEAN.getThreadCount(), BEAN.dumpAllThreads(true, true).length);
    }

    private static void enterBoth(Object first, Phaser phaser, Object second) {
        synchronized (first) {
            phaser.arriveAndAwaitAdvance();
            synchronized (second) {
                throw new AssertionError("there is no deadlock");
            }
        }
    }

    private static long[] monitorDeadlock() throws InterruptedException {
        Object left = new Object();
        Object right = new Object();
        Phaser phaser = new Phaser(2);
        Thread first = start(() -> enterBoth(left, phaser, right));
        Thread second = start(() -> enterBoth(right, phaser, left));
        ThreadInfo info = stuck(first, Thread.State.BLOCKED, second);
        stuck(second, Thread.State.BLOCKED, first);
        Check.equal(right.toString(), info.getLockName());
        Check.equal(0, info.getLockedMonitors()[0].getLockedStackDepth());

        long[] ids = sorted(first.getId(), second.getId());
        Check.equal(ids, sorted(BEAN.findMonitorDeadlockedThreads()));
        return ids;
    }

    private static void mixedDeadlock(long[] earlier) throws InterruptedException {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        Phaser phaser = new Phaser(2);
        Thread parked = start(() -> {
            synchronized (monitor) {
                phaser.arriveAndAwaitAdvance();
                lock.lock();
            }
        });
        Thread blocked = start(() -> {
            lock.lock();
            enterBoth(new Object(), phaser, monitor);
        });
        stuck(parked, Thread.State.WAITING, blocked);
        stuck(blocked, Thread.State.BLOCKED, parked);
        Check.equal(earlier, sorted(BEAN.findMonitorDeadlockedThreads()));
        Check.equal(sorted(earlier[0], earlier[1], parked.getId(), blocked.getId()),
                sorted(BEAN.findDeadlockedThreads()));
    }
}

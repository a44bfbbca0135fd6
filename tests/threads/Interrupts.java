/*
 * @test
 * @summary Interrupts and park: what wakes, what clears the status, and that no interrupt or permit is lost or left
 *     over after races
 * @library /lib
 * @build Interrupts
 * @run driver support.Transcript Interrupts
 */

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

public class Interrupts {
    static final Object LOCK = new Object();
    static volatile int received;
    static volatile int turn;

    static String attempt(Task blocking) {
        try {
            blocking.run();
            return "returned, status " + Thread.interrupted();
        } catch (Exception e) {
            return e.getClass().getSimpleName() + ", status " + Thread.interrupted();
        }
    }

    static void both(String label, Thread.State state, Task blocking) throws Exception {
        Thread.currentThread().interrupt();
        System.out.println(label + ", interrupted before: " + attempt(blocking));
        String[] result = {"still blocked"};
        Thread t = start(() -> result[0] = attempt(blocking));
        Thread.State seen = await(t, state);
        t.interrupt();
        t.join(10_000);
        System.out.println(label + ", interrupted while " + seen + ": " + result[0]);
    }

    interface Task {
        void run() throws Exception;
    }

    static Thread start(Task task) {
        Thread t = new Thread(() -> {
            try {
                task.run();
            } catch (Throwable e) {
                System.out.println("unexpected in a thread: " + e);
            }
        });
        t.start();
        return t;
    }

    /** Waits up to ten seconds for the state and returns the last one seen. */
    static Thread.State await(Thread t, Thread.State state) throws InterruptedException {
        for (int i = 0; i < 10_000; i++) {
            if (t.getState() == state) {
                return state;
            }
            Thread.sleep(1);
        }
        return t.getState();
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        both("sleep", Thread.State.TIMED_WAITING, () -> Thread.sleep(Long.MAX_VALUE));
        both("wait", Thread.State.WAITING, () -> {
            synchronized (LOCK) {
                try {
                    while (true) {
                        LOCK.wait();
                    }
                } finally {
                    LOCK.notify();
                }
            }
        });
        both("join", Thread.State.WAITING, main::join);
        both("park", Thread.State.WAITING, () -> {
            do {
                LockSupport.park();
            } while (!Thread.currentThread().isInterrupted());
        });
        both("parkNanos", Thread.State.TIMED_WAITING, () -> {
            do {
                LockSupport.parkNanos(Long.MAX_VALUE);
            } while (!Thread.currentThread().isInterrupted());
        });
        both("queue", Thread.State.WAITING, () -> new LinkedBlockingQueue<>().take());
        main.interrupt();
        System.out.println("sleep(0): " + attempt(() -> Thread.sleep(0)));
        main.interrupt();
        System.out.println("park never blocks while interrupted: " + attempt(() -> {
            for (int i = 0; i < 3; i++) {
                LockSupport.park();
            }
        }));
        System.out.println("permit first: " + attempt(() -> {
            LockSupport.unpark(main);
            LockSupport.park();
        }));
        System.out.println("deadlines in the past: " + attempt(() -> {
            LockSupport.parkUntil(0);
            LockSupport.parkUntil(1);
            LockSupport.parkNanos(-1);
        }));
        LockSupport.unpark(main);
        long before = System.nanoTime();
        Thread.sleep(60);
        System.out.println("a permit does not cut sleep short: " + (System.nanoTime() - before >= 55_000_000));

        Thread blocked;
        synchronized (LOCK) {
            blocked = start(() -> {
                synchronized (LOCK) {
                    System.out.println("entered with status " + Thread.currentThread().isInterrupted());
                }
            });
            await(blocked, Thread.State.BLOCKED);
            blocked.interrupt();
            Thread.sleep(20);
            System.out.println("monitor entry ignores interrupts: " + blocked.getState());
        }
        blocked.join();
        Thread unstarted = new Thread(() -> System.out.println("interrupted before start: " + Thread.interrupted()));
        unstarted.interrupt();
        unstarted.start();
        unstarted.join();
        LockSupport.unpark(unstarted);

        // Two threads interrupt a waiter at once. After it clears its status, no hidden second flag may remain.
        int[] stale = {0};
        CyclicBarrier round = new CyclicBarrier(2);
        Semaphore ready = new Semaphore(0);
        Semaphore done = new Semaphore(0);
        Thread victim = start(() -> {
            for (int i = 0; i < 300; i++) {
                ready.release(2);
                try {
                    synchronized (LOCK) {
                        while (true) {
                            LOCK.wait();
                        }
                    }
                } catch (InterruptedException e) {
                    received++;
                }
                done.acquireUninterruptibly(2);
                Thread.interrupted();
                try {
                    if (i % 2 == 0) {
                        Thread.sleep(1);
                    } else {
                        synchronized (LOCK) {
                            LOCK.wait(1);
                        }
                    }
                } catch (InterruptedException e) {
                    stale[0]++;
                }
            }
        });
        for (int t = 0; t < 2; t++) {
            start(() -> {
                for (int i = 0; i < 300; i++) {
                    ready.acquire();
                    round.await();
                    victim.interrupt();
                    done.release();
                }
            });
        }
        victim.join();
        System.out.println("double interrupts: received " + received + ", left over " + stale[0]);

        // One waiter is interrupted as the single notification is sent: one of the two must still get it.
        int delivered = 0;
        for (int i = 0; i < 60; i++) {
            Object lock = new Object();
            CountDownLatch got = new CountDownLatch(1);
            Task waiter = () -> {
                synchronized (lock) {
                    try {
                        lock.wait();
                        got.countDown();
                    } catch (InterruptedException e) {
                        return;
                    }
                }
            };
            Thread first = start(waiter);
            await(first, Thread.State.WAITING);
            Thread second = start(waiter);
            await(second, Thread.State.WAITING);
            synchronized (lock) {
                if (i % 2 == 0) {
                    first.interrupt();
                    lock.notify();
                } else {
                    lock.notify();
                    first.interrupt();
                }
            }
            if (got.await(500, TimeUnit.MILLISECONDS) || got.await(i == delivered ? 10 : 0, TimeUnit.SECONDS)) {
                delivered++;
            }
            second.interrupt();
        }
        System.out.println("notifications delivered despite an interrupt: " + delivered);

        Thread partner = start(() -> {
            for (int i = 1; i < 6000; i += 2) {
                while (turn != i) {
                    LockSupport.park();
                }
                turn = i + 1;
                LockSupport.unpark(main);
            }
        });
        for (int i = 0; i < 6000; i += 2) {
            while (turn != i) {
                LockSupport.park();
            }
            turn = i + 1;
            LockSupport.unpark(partner);
        }
        partner.join();
        System.out.println("park and unpark turns: " + turn);
    }
}

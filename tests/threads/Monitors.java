/*
 * @test
 * @summary Monitors: exclusion under contention, deep re-entry, wait and notify, thread states, and hashes and
 *     collections while locked
 * @library /lib
 * @build Monitors
 * @run driver support.Transcript Monitors
 */

import static support.Transcript.report;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

public class Monitors {
    static long counter;
    static int tickets;
    static int woken;
    static volatile Object garbage;

    static final class Box {
        private int value;
        private boolean full;

        synchronized void put(int v) throws InterruptedException {
            while (full) {
                wait();
            }
            value = v;
            full = true;
            notifyAll();
        }

        synchronized int take() throws InterruptedException {
            while (!full) {
                wait();
            }
            full = false;
            notifyAll();
            return value;
        }
    }

    static synchronized void bump(int i) {
        counter += i;
        if (i % 1000 == 0) {
            throw new IllegalStateException();
        }
    }

    static void nested(Object lock, int depth, Task inner) throws Exception {
        synchronized (lock) {
            if (depth == 0) {
                inner.run();
            } else {
                nested(lock, depth - 1, inner);
            }
        }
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
        Object lock = new Object();
        report("wait unowned", () -> {
            lock.wait(1);
            return "returned";
        });
        report("negative timeout", () -> {
            synchronized (lock) {
                lock.wait(-1);
            }
            return "returned";
        });
        report("timed wait keeps the lock", () -> {
            synchronized (lock) {
                lock.notify();
                lock.wait(5);
                return Thread.holdsLock(lock);
            }
        });
        report("holdsLock(null)", () -> Thread.holdsLock(null));
        report("start twice", () -> {
            Thread t = start(() -> {});
            t.join();
            t.start();
            return "started";
        });
        List<Thread> threads = new ArrayList<>();
        for (int t = 0; t < 6; t++) {
            threads.add(start(() -> {
                for (int i = 1; i <= 150_000; i++) {
                    try {
                        bump(i);
                    } catch (IllegalStateException e) {
                        garbage = new byte[100_000];
                    }
                }
            }));
        }
        for (Thread t : threads) {
            t.join();
        }
        System.out.println("contended counter: " + counter);

        Object deep = new Object();
        int[] stage = {0};
        Thread waiter;
        synchronized (deep) {
            int hash = deep.hashCode();
            waiter = start(() -> nested(deep, 700, () -> {
                stage[0] = 1;
                deep.notify();
                while (stage[0] == 1) {
                    deep.wait();
                }
                while (stage[0] == 2) {
                    deep.wait(Long.MAX_VALUE);
                }
            }));
            System.out.println("entering: " + await(waiter, Thread.State.BLOCKED));
            System.gc();
            while (stage[0] == 0) {
                deep.wait();
            }
            System.out.println("wait released 701 holds: " + await(waiter, Thread.State.WAITING) + ", same hash "
                    + (hash == deep.hashCode()));
            System.gc();
            stage[0] = 2;
            deep.notify();
            System.out.println("notified but not yet let in: " + await(waiter, Thread.State.BLOCKED));
        }
        System.out.println("longest timeout: " + await(waiter, Thread.State.TIMED_WAITING));
        synchronized (deep) {
            stage[0] = 3;
            deep.notify();
        }
        synchronized (waiter) {
            while (waiter.isAlive()) {
                waiter.wait();
            }
        }
        System.out.println("exit notifies the Thread: " + waiter.getState() + ", group " + waiter.getThreadGroup());

        threads.clear();
        for (int t = 0; t < 20; t++) {
            threads.add(start(() -> {
                synchronized (lock) {
                    while (tickets == 0) {
                        lock.wait();
                    }
                    tickets--;
                    woken++;
                }
            }));
        }
        for (Thread t : threads) {
            await(t, Thread.State.WAITING);
        }
        synchronized (lock) {
            tickets = 20;
            for (int i = 0; i < 20; i++) {
                lock.notify();
            }
        }
        for (Thread t : threads) {
            t.join(10_000);
        }
        synchronized (lock) {
            System.out.println("twenty notifies wake: " + woken);
        }

        Box box = new Box();
        AtomicLong sum = new AtomicLong();
        threads.clear();
        for (int t = 0; t < 3; t++) {
            threads.add(start(() -> {
                for (int i = 1; i <= 1500; i++) {
                    box.put(i);
                }
            }));
            threads.add(start(() -> {
                for (int i = 0; i < 1500; i++) {
                    sum.addAndGet(box.take());
                }
            }));
        }
        for (Thread t : threads) {
            t.join();
        }
        System.out.println("handed over: " + sum);

        // Fresh objects are locked, hashed and moved by several threads at once.
        int[][] cells = new int[50_000][3];
        threads.clear();
        for (int t = 0; t < 4; t++) {
            threads.add(start(() -> {
                for (int i = 0; i < cells.length; i++) {
                    int[] cell = cells[i];
                    int hash = cell.hashCode();
                    synchronized (cell) {
                        if (cell[0]++ == 0) {
                            cell[1] = hash;
                        } else if (cell[1] != hash) {
                            cell[2]++;
                        }
                        if (i % 16 == 0) {
                            garbage = new byte[8000];
                        }
                    }
                }
            }));
        }
        for (Thread t : threads) {
            t.join();
        }
        System.out.println("many locks: entered " + Arrays.stream(cells).mapToInt(c -> c[0]).sum()
                + ", hashes differing " + Arrays.stream(cells).mapToInt(c -> c[2]).sum());
    }
}

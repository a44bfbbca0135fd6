/*
 * @test
 * @summary A virtual thread frees its carrier while it holds, wants or waits on a monitor
 * @requires jdk.version.major >= 25
 * @library /lib
 * @run main/othervm -Djdk.virtualThreadScheduler.maxPoolSize=1 Monitors
 * @run main/othervm -Xbatch -XX:CompileThresholdScaling=0.02 Monitors
 */

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import support.Check;
import support.Virtual;

public class Monitors {
    private final Object lock = new Object();
    private int count;
    private int turn;

    public static void main(String[] args) throws Exception {
        new Monitors().holding();
        new Monitors().contention();
        new Monitors().turns();
        new Monitors().endsOfWaits();
        new Monitors().crowd();
    }

    /** With one carrier, each step needs the threads before it to have left that. */
    void holding() throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        Virtual<Boolean> owner = Virtual.start(() -> {
            synchronized (lock) {
                synchronized (lock) {
                    gate.await();
                }
                return Thread.holdsLock(lock);
            }
        }).await(Thread.State.WAITING);
        Virtual<Boolean> rival = Virtual.start(() -> {
            synchronized (lock) {
                return Thread.holdsLock(lock);
            }
        }).await(Thread.State.BLOCKED);
        Check.equal(false, Virtual.start(() -> Thread.holdsLock(lock)).result());
        System.gc();
        gate.countDown();
        Check.equal(List.of(true, true), List.of(owner.result(), rival.result()));
    }

    synchronized void add(long wide, double real) {
        int before = count;
        if (before % 7 == 0) {
            Thread.yield();
        }
        count = before + (int) (wide - real);
    }

    double addMany() {
        double kept = 0;
        for (int round = 0; round < 300; round++) {
            kept += round * 0.5;
            add(round + 1L, round);
        }
        return kept;
    }

    void contention() throws Exception {
        List<Virtual<Double>> all = new ArrayList<>();
        for (int number = 0; number < 10; number++) {
            all.add(Virtual.start(this::addMany));
        }
        FutureTask<Double> platform = new FutureTask<>(this::addMany);
        new Thread(platform).start();
        for (Virtual<Double> one : all) {
            Check.equal(22_425.0, (double) one.result());
        }
        Check.equal(22_425.0, (double) platform.get());
        Check.equal(3300, count);
    }

    Void play(int own) throws InterruptedException {
        for (int round = 0; round < 500; round++) {
            synchronized (lock) {
                while (turn % 3 != own) {
                    lock.wait();
                }
                turn++;
                lock.notifyAll();
            }
        }
        return null;
    }

    void turns() throws Exception {
        List<Virtual<Void>> players = List.of(Virtual.start(() -> play(0)), Virtual.start(() -> play(1)));
        play(2);
        for (Virtual<Void> player : players) {
            player.result();
        }
        Check.equal(1500, turn);
    }

    String waitFor(long millis) {
        synchronized (lock) {
            try {
                lock.wait(millis);
                return "returned, holding: " + Thread.holdsLock(lock);
            } catch (InterruptedException expected) {
                return "interrupted, holding: " + Thread.holdsLock(lock) + ", still: " + Thread.interrupted();
            }
        }
    }

    void endsOfWaits() throws Exception {
        Check.equal("returned, holding: true", Virtual.start(() -> waitFor(5)).result());

        Virtual<String> interrupted = Virtual.start(() -> waitFor(0)).await(Thread.State.WAITING);
        synchronized (lock) {
            interrupted.thread.interrupt();
            interrupted.await(Thread.State.BLOCKED);
        }
        Check.equal("interrupted, holding: true, still: false", interrupted.result());

        Virtual<String> notified = Virtual.start(() -> waitFor(1_000_000)).await(Thread.State.TIMED_WAITING);
        synchronized (lock) {
            lock.notify();
            Check.equal(Thread.State.BLOCKED, notified.thread.getState());
        }
        Check.equal("returned, holding: true", notified.result());
    }

    void crowd() throws Exception {
        List<Virtual<String>> all = new ArrayList<>();
        for (int number = 0; number < 2000; number++) {
            all.add(Virtual.start(() -> waitFor(0)));
        }
        for (Virtual<String> one : all) {
            one.await(Thread.State.WAITING);
        }
        synchronized (lock) {
            lock.notifyAll();
        }
        for (Virtual<String> one : all) {
            Check.equal("returned, holding: true", one.result());
        }
    }
}

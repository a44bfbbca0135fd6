/*
 * @test
 * @summary Young pauses skip idle threads and old interned strings, whose objects stay whole
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run main/othervm -Xmx64m -XX:+VerifyHeap -XX:StressGC=20 IdleRoots
 * @run main/othervm -Xmx64m -XX:+UseZGC IdleRoots
 */

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import support.Check;

public class IdleRoots {
    static final int THREADS = 12;
    static final int ROUNDS = 40;
    static final Object[] AGEING = new Object[2000];

    /** Each frame has the only reference to an array, which is young at first and old in later rounds. */
    static int hold(int depth, Semaphore turn, Semaphore done) {
        if (depth == 0) {
            return 0;
        }
        int[] own = {depth};
        done.release();
        turn.acquireUninterruptibly();
        return hold(depth - 1, turn, done) + own[0];
    }

    static void makeGarbage(int round) {
        for (int index = 0; index < 1000; index++) {
            AGEING[(round * 700 + index) % AGEING.length] = new byte[2000];
        }
    }

    public static void main(String[] args) throws Exception {
        Semaphore done = new Semaphore(0);
        List<Semaphore> turns = new ArrayList<>();
        List<FutureTask<Integer>> sums = new ArrayList<>();
        for (int index = 0; index < THREADS; index++) {
            Semaphore turn = new Semaphore(0);
            turns.add(turn);
            sums.add(new FutureTask<>(() -> hold(ROUNDS, turn, done)));
            new Thread(sums.get(index)).start();
        }
        done.acquire(THREADS);

        List<String> kept = new ArrayList<>();
        ReferenceQueue<String> queue = new ReferenceQueue<>();
        WeakReference<String> dropped = new WeakReference<>(("dropped " + ROUNDS + args.length).intern(), queue);
        for (int round = 0; round < ROUNDS; round++) {
            kept.add(("kept " + round).intern());
            turns.get(round % THREADS).release();
            done.acquire();
            makeGarbage(round);
        }
        for (int round = 0; round < ROUNDS; round++) {
            Check.that(kept.get(round) == ("kept " + round).intern(), "an interned string is still the same");
        }
        System.gc();
        Check.that(queue.remove() == dropped, "an interned string can die");
        for (int index = 0; index < THREADS; index++) {
            turns.get(index).release(ROUNDS);
            Check.equal(ROUNDS * (ROUNDS + 1) / 2, (int) sums.get(index).get());
        }
    }
}

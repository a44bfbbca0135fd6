import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;

/** A million virtual threads that are all parked at once, and then all run to their ends. */
public class Parked {

    private static final int THREADS = 1_000_000;

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            CountDownLatch started = new CountDownLatch(THREADS);
            CountDownLatch gate = new CountDownLatch(1);
            CountDownLatch ended = new CountDownLatch(THREADS);
            LongAdder sum = new LongAdder();
            for (int i = 0; i < THREADS; i++) {
                int number = i;
                Thread.startVirtualThread(() -> {
                    started.countDown();
                    try {
                        gate.await();
                    } catch (InterruptedException unexpected) {
                        throw new AssertionError(unexpected);
                    }
                    sum.add(number);
                    ended.countDown();
                });
            }
            started.await();
            gate.countDown();
            ended.await();
            return sum.toString();
        });
    }
}

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** Monitors, atomics and a concurrent map, alone and then from two threads. */
public class Locks {

    private final ConcurrentHashMap<Integer, AtomicLong> hits = new ConcurrentHashMap<>();
    private final ReentrantLock lock = new ReentrantLock();
    private long monitored;
    private long locked;

    private synchronized void add(int n) {
        monitored += n;
    }

    private void work(int rounds) {
        for (int i = 0; i < rounds; i++) {
            hits.computeIfAbsent(i & 4095, key -> new AtomicLong()).incrementAndGet();
            if (i % 4 == 0) {
                add(i);
            }
            if (i % 16 == 0) {
                lock.lock();
                try {
                    locked++;
                } finally {
                    lock.unlock();
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            Locks shared = new Locks();
            shared.work(4_000_000);
            Thread other = new Thread(() -> shared.work(1_000_000));
            other.start();
            shared.work(1_000_000);
            other.join();
            return shared.monitored + " " + shared.locked + " " + shared.hits.get(7);
        });
    }
}

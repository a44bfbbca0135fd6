import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** The roots of a server: idle threads with deep stacks, interned strings, and many young weak references. */
public class Crowd {

    private static final int THREADS = 1_000;
    private static final int DEPTH = 150;
    private static final int REQUESTS = 3_000_000;
    private static final String[] KEYS = new String[1_000_000];
    private static final Object[] RECENT = new Object[50_000];

    private static int descend(int depth, Object held, CountDownLatch ready) {
        if (depth > 0) {
            return descend(depth - 1, new int[] {depth}, ready) + held.hashCode();
        }
        ready.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    private static String serve() {
        long worst = 0;
        long last = System.nanoTime();
        long bytes = 0;
        for (int request = 0; request < REQUESTS; request++) {
            byte[] reply = new byte[300 + KEYS[request % KEYS.length].length()];
            RECENT[request % RECENT.length] = new WeakReference<>(reply);
            bytes += reply.length;
            if (request % 32 == 0) {
                long now = System.nanoTime();
                worst = Math.max(worst, now - last);
                last = now;
            }
        }
        System.err.println("stall-ns " + worst);
        return Long.toString(bytes);
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < KEYS.length; i++) {
            KEYS[i] = ("key" + i).intern();
        }
        CountDownLatch ready = new CountDownLatch(THREADS);
        for (int i = 0; i < THREADS; i++) {
            Thread thread = new Thread(() -> descend(DEPTH, ready, ready));
            thread.setDaemon(true);
            thread.start();
        }
        ready.await();
        Laps.run(args, Crowd::serve);
    }
}

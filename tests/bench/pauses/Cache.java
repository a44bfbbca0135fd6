import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** A service with a 400 MB cache whose entries keep being replaced. Reports each lap's worst stall. */
public class Cache {

    record Entry(long version, String name, byte[] payload) {}

    static Entry entry(int key, long version) {
        return new Entry(version, "key-" + key, new byte[100 + (key % 200)]);
    }

    public static void main(String[] args) throws Exception {
        int keys = 1_100_000 * Integer.getInteger("scale", 1);
        Map<Integer, Entry> cache = new HashMap<>();
        for (int key = 0; key < keys; key++) {
            cache.put(key, entry(key, 0));
        }
        Laps.run(args, () -> {
            SplittableRandom random = new SplittableRandom(5);
            long bytes = 0;
            long worst = 0;
            long last = System.nanoTime();
            for (int request = 0; request < 3_000_000; request++) {
                int key = random.nextInt(keys);
                bytes += cache.get(key).payload.clone().length;
                if (request % 5 == 0) {
                    cache.put(key, entry(key, request));
                }
                if (request % 32 == 0) {
                    long now = System.nanoTime();
                    worst = Math.max(worst, now - last);
                    last = now;
                }
            }
            System.err.println("stall-ns " + worst);
            return Long.toString(bytes);
        });
    }
}

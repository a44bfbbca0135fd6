import java.util.ArrayDeque;
import java.util.List;

/** A 300 MB sliding window of messages: every object survives the young generation, then dies. */
public class Window {

    record Message(long id, List<String> tags, byte[] body) {}

    public static void main(String[] args) throws Exception {
        ArrayDeque<Message> window = new ArrayDeque<>();
        Laps.run(args, () -> {
            long worst = 0;
            long last = System.nanoTime();
            for (int id = 0; id < 2_000_000; id++) {
                window.addLast(new Message(id, List.of("topic", Integer.toString(id)), new byte[200 + (id % 400)]));
                if (window.size() > 600_000) {
                    window.removeFirst();
                }
                if (id % 32 == 0) {
                    long now = System.nanoTime();
                    worst = Math.max(worst, now - last);
                    last = now;
                }
            }
            System.err.println("stall-ns " + worst);
            return (
                window.peekFirst().tags
                + " "
                + window
                    .stream()
                    .mapToLong(m -> m.body.length)
                    .sum()
            );
        });
    }
}

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** The collections that every program uses, with several key types sharing their code. */
public class Maps {

    record Point(int x, int y) {}

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            Random random = new Random(4);
            Map<Integer, Integer> counts = new HashMap<>();
            Map<Point, String> names = new HashMap<>();
            Map<String, Integer> lengths = new HashMap<>();
            TreeMap<Long, Point> ordered = new TreeMap<>();
            for (int i = 0; i < 400_000; i++) {
                counts.merge(random.nextInt(20_000), 1, Integer::sum);
                Point point = new Point(random.nextInt(100), random.nextInt(100));
                String name = names.computeIfAbsent(point, p -> p.x + ":" + p.y);
                lengths.put(name, name.length());
                ordered.put((long) random.nextInt(5_000), point);
                if (i % 3 == 0) {
                    ordered.pollFirstEntry();
                }
            }
            List<Map.Entry<Integer, Integer>> top = new ArrayList<>(counts.entrySet());
            top.sort(
                Map.Entry.<Integer, Integer>comparingByValue().thenComparing(
                    Map.Entry::getKey,
                    Comparator.reverseOrder()
                )
            );
            return top.get(top.size() - 1) + " " + lengths.size() + " " + ordered.lastEntry();
        });
    }
}

import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Streams and lambdas: deep inlining through code that many callers share. */
public class Pipelines {

    record Order(int customer, String region, List<Integer> prices) {}

    public static void main(String[] args) throws Exception {
        String[] regions = { "north", "south", "east", "west" };
        List<Order> orders = IntStream.range(0, 2_000)
            .mapToObj(i -> new Order(i % 97, regions[(i * 7) % 4], List.of(i % 50, i % 31, i % 700)))
            .toList();
        Laps.run(args, () -> {
            long total = 0;
            for (int round = 0; round < 400; round++) {
                int floor = round % 40;
                total += orders
                    .stream()
                    .flatMap(o -> o.prices.stream())
                    .filter(p -> p > floor)
                    .mapToLong(p -> p)
                    .sum();
                total += orders
                    .stream()
                    .filter(o -> o.customer > floor)
                    .collect(Collectors.groupingBy(Order::region, TreeMap::new, Collectors.counting()))
                    .firstEntry()
                    .getValue();
                total += IntStream.range(0, 20_000)
                    .map(i -> i * i)
                    .filter(i -> i % 3 == 1)
                    .count();
                total += orders
                    .stream()
                    .map(o -> Optional.of(o.region).map(String::length).orElse(0))
                    .reduce(0, Integer::sum);
            }
            return Long.toString(total);
        });
    }
}

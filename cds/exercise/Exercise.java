import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.MessageFormat;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Scanner;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Touches what most programs touch. The record of its run gives the default class list. */
public final class Exercise {
    private static final PrintStream OUT = new PrintStream(OutputStream.nullOutputStream());

    /** Enough to make the most used methods hot. */
    private static final int ROUNDS = 60;
    private static final int JAR_ENTRIES = 3000;

    enum Size { SMALL, LARGE }

    record Item(String name, Size size, int count, double price) {}

    private static final List<Item> ITEMS =
            List.of(new Item("nail", Size.SMALL, 12, 0.5), new Item("plank", Size.LARGE, 2, 7.25));

    private static void text() {
        Item item = ITEMS.get(0);
        OUT.println("first: " + item + ", " + item.hashCode() + ", " + item.equals(ITEMS.get(1)));
        OUT.printf("%-8s %5d %8.2f %x%n", item.name().toUpperCase(), item.count(), item.price(), 255);
        OUT.println(MessageFormat.format("{0} of {1}", item.count(), String.join(" ", "a b".strip().split(" "))));
        OUT.println(new BigDecimal("1.5").add(BigDecimal.valueOf(Double.parseDouble("2.25"))));
        OUT.println(Pattern.compile("(?i)^(\\w+)\\s*=\\s*([a-z0-9]+|\\d*\\.?)$").matcher("a = b").replaceAll("$2"));
        OUT.println(new Scanner("12 words").nextInt() + "one\ntwo".lines().count());
        new IllegalStateException(new IOException()).printStackTrace(new PrintWriter(new StringWriter()));
    }

    private static void collections() {
        List<Item> items = new ArrayList<>(ITEMS);
        items.sort(Comparator.comparing(Item::name).thenComparingInt(Item::count).reversed());
        Map<Size, Integer> counts = new EnumMap<>(Size.class);
        items.forEach(item -> counts.merge(item.size(), item.count(), Integer::sum));
        Map<String, Integer> named = new LinkedHashMap<>(Map.of("a", 1, "b", 2));
        named.computeIfAbsent("c", String::length);
        OUT.println(List.of(counts, new TreeMap<>(named), new TreeSet<>(Set.of(1, 2, 3)), EnumSet.allOf(Size.class)));
        OUT.println(List.of(new LinkedList<>(items), new ArrayDeque<>(items), new PriorityQueue<>(named.keySet())));
        OUT.println(Optional.of(new Random().nextInt(9)).map(String::valueOf).orElseThrow());
    }

    private static void streams() {
        OUT.println(ITEMS.stream().filter(item -> item.count() > 0).map(Item::name).sorted().distinct().toList());
        OUT.println(ITEMS.stream().map(Item::name).limit(5).collect(Collectors.joining(", ")));
        OUT.println(ITEMS.stream().flatMap(Stream::of).collect(Collectors.toList()));
        OUT.println(ITEMS.stream().collect(Collectors.toMap(Item::name, Function.identity())));
        OUT.println(ITEMS.stream().collect(Collectors.groupingBy(Item::size, Collectors.counting())));
        OUT.println(ITEMS.stream().collect(Collectors.groupingBy(Item::size, Collectors.summingDouble(Item::price))));
        OUT.println(ITEMS.stream().mapToInt(Item::count).sum() + ITEMS.stream().mapToDouble(Item::price).sum());
        OUT.println(ITEMS.stream().anyMatch(item -> item.count() > 5) + " " + ITEMS.stream().findFirst());
        OUT.println(IntStream.range(0, 9).map(number -> number % 3).boxed().collect(Collectors.toSet()));
        OUT.println(Arrays.toString(Stream.of("b", "a").toArray(String[]::new)));
    }

    private static void time() {
        OUT.println(LocalDate.parse("2001-02-03").plusDays(30) + " " + Duration.between(Instant.EPOCH, Instant.now()));
        OUT.println(DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm").format(ZonedDateTime.now()));
    }

    private static void files(Path folder) throws Exception {
        Path file = Files.write(folder.resolve("lines.txt"), List.of("one", "two"));
        OUT.println(Files.readAllLines(file) + Files.readString(file) + Files.size(file) + file.toFile().exists());
        try (BufferedReader reader = Files.newBufferedReader(file); Stream<Path> all = Files.walk(folder)) {
            OUT.println(reader.readLine() + all.count());
        }
        Path jar = folder.resolve("library.jar");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
            out.putNextEntry(new JarEntry("Exercise$Size.class"));
            Size.class.getResourceAsStream("Exercise$Size.class").transferTo(out);
            for (int i = 0; i < JAR_ENTRIES; i++) {
                out.putNextEntry(new JarEntry("org/example/library/Class" + i + ".class"));
            }
        }
        Path loose = folder.resolve("Exercise$Size.class");
        Files.copy(Size.class.getResourceAsStream("Exercise$Size.class"), loose);
        for (Path source : List.of(jar, folder)) {
            try (URLClassLoader loader = new URLClassLoader(new URL[] {source.toUri().toURL()}, null)) {
                OUT.println(loader.loadClass(Size.class.getName()).getPackage());
            }
        }
        Files.delete(loose);
        Files.delete(file);
        Files.delete(jar);
    }

    private static void services() throws Exception {
        Logger.getLogger("exercise").info("started");
        ExecutorService pool = Executors.newFixedThreadPool(1);
        CountDownLatch gate = new CountDownLatch(1);
        pool.submit(() -> gate.await(1, TimeUnit.MINUTES));
        CompletableFuture<Integer> length = CompletableFuture.supplyAsync(() -> "abc", pool).thenApply(String::length);
        // Each wait is sure to block, so that the same classes are loaded however the threads race.
        CompletableFuture.runAsync(
                gate::countDown, CompletableFuture.delayedExecutor(300, TimeUnit.MILLISECONDS, Runnable::run));
        OUT.println(length.join());
        for (int i = 0; i < 20; i++) {
            OUT.println(Item.class.getMethod("count").invoke(ITEMS.get(0)));
        }
        pool.shutdown();
        pool.awaitTermination(1, TimeUnit.MINUTES);
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            text();
            collections();
            streams();
            time();
        }
        Path folder = Files.createTempDirectory("exercise");
        files(folder);
        Files.delete(folder);
        services();
        System.out.println("done");
    }
}

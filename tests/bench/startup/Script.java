import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A small command-line tool in today's Java: records, lambdas, streams, regex, files, formatting. */
public class Script {

    record Sale(LocalDate day, String item, double price) {}

    public static void main(String[] args) throws Exception {
        Path file = Path.of("sales.csv");
        Files.write(file, List.of("2024-03-01, tea, 3.5", "2024-03-02, cake, 4.25", "2024-04-09, tea, 3.75"));
        Pattern comma = Pattern.compile("\\s*,\\s*");
        List<Sale> sales = Files.readAllLines(file)
            .stream()
            .map(comma::split)
            .map(cells -> new Sale(LocalDate.parse(cells[0]), cells[1], Double.parseDouble(cells[2])))
            .toList();
        sales
            .stream()
            .collect(Collectors.groupingBy(Sale::item, TreeMap::new, Collectors.summingDouble(Sale::price)))
            .forEach((item, total) -> System.out.printf("%-6s %6.2f%n", item, total));
        System.out.println("first: " + sales.get(0));
    }
}

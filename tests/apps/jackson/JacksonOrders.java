import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** What a JSON service does all day: write a page of objects, read it, patch it and bind it again. */
public class JacksonOrders {

    public enum Status {
        OPEN,
        PACKED,
        SHIPPED,
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
    @JsonSubTypes({
        @JsonSubTypes.Type(value = Card.class, name = "card"),
        @JsonSubTypes.Type(value = Gift.class, name = "gift"),
    })
    public interface Payment {}

    public record Card(String holder, int expiry) implements Payment {}

    public record Gift(UUID code, byte[] seal) implements Payment {}

    public record Line(@JsonProperty("product_code") String sku, int quantity, BigDecimal price, double weight) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    public static class Order {

        public long id;
        public Payment payment;
        public List<Line> lines;
        public Map<String, List<Integer>> shelves;
        private Status status;
        private String note;

        public Status getStatus() {
            return status;
        }

        public void setStatus(Status status) {
            this.status = status;
        }

        public String getNote() {
            return note;
        }

        public void setNote(String note) {
            this.note = note;
        }
    }

    static Order order(Random random) {
        Order order = new Order();
        order.id = random.nextLong() >>> 16;
        order.payment = random.nextBoolean()
            ? new Card("Zo\u00eb " + random.nextInt(999), 2030)
            : new Gift(new UUID(random.nextLong(), random.nextLong()), Long.toString(order.id).getBytes());
        order.lines = Stream.generate(() ->
            new Line(
                "sku-" + random.nextInt(5000),
                1 + random.nextInt(9),
                BigDecimal.valueOf(random.nextInt(99_999), 2),
                random.nextInt(4000) / 16.0
            )
        )
            .limit(1 + random.nextInt(8))
            .toList();
        order.shelves = Map.of("aisle" + random.nextInt(40), random.ints(4, 0, 500).boxed().toList());
        order.setStatus(Status.values()[random.nextInt(3)]);
        order.setNote(random.nextInt(3) == 0 ? null : "Leave at \"gate\" " + random.nextInt(50) + "\n\u6771\u4eac");
        return order;
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(21);
        List<List<Order>> pages = Stream.generate(() ->
            Stream.generate(() -> order(random))
                .limit(50)
                .toList()
        )
            .limit(100)
            .toList();
        // Sorted, because the order in which reflection lists methods is up to the VM.
        ObjectMapper mapper = JsonMapper.builder().enable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY).build();
        TypeReference<List<Order>> pageType = new TypeReference<>() {};
        Laps.run(args, () -> {
            CRC32 crc = new CRC32();
            long bytes = 0;
            long items = 0;
            for (List<Order> page : pages) {
                byte[] json = mapper.writeValueAsBytes(page);
                for (Order order : mapper.readValue(json, pageType)) {
                    items += order.lines.stream().mapToInt(Line::quantity).sum();
                }
                JsonNode tree = mapper.readTree(json);
                for (JsonNode order : tree) {
                    if (order.at("/payment/kind").asText().equals("gift")) {
                        ((ObjectNode) order).put("status", "SHIPPED");
                    }
                }
                String pretty = mapper
                    .writerWithDefaultPrettyPrinter()
                    .writeValueAsString(mapper.convertValue(tree, pageType));
                crc.update(pretty.getBytes("UTF-8"));
                bytes += json.length;
            }
            return "bytes=" + bytes + " items=" + items + " crc=" + crc.getValue();
        });
    }
}

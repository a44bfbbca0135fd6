import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Random;

/** Fills an index with made-up book reviews, and prints the answers to searches of several kinds. */
public class Client {
    private static final int BATCHES = 20;
    private static final int BATCH_SIZE = 1000;
    private static final int ROUNDS = 40;

    private static final String INDEX = """
            {"settings": {"number_of_shards": 1, "number_of_replicas": 0},
             "mappings": {"properties": {
                "number": {"type": "integer"}, "author": {"type": "keyword"}, "review": {"type": "text"},
                "pages": {"type": "integer"}, "published": {"type": "date"}}}}""";

    /** Each has a place for the number of the round. */
    private static final List<String> SEARCHES = List.of("""
            {"query": {"match": {"review": "word%d word7"}}, "sort": ["pages", "number"]}""", """
            {"query": {"match_phrase": {"review": {"query": "word1 word%d", "slop": 2}}}, "sort": ["number"]}""", """
            {"query": {"fuzzy": {"review": "wrod1%d"}}, "sort": ["number"]}""", """
            {"size": 0, "query": {"range": {"pages": {"gt": %d}}},
             "aggs": {"authors": {"terms": {"field": "author"},
                                  "aggs": {"pages": {"stats": {"field": "pages"}}}}}}""", """
            {"size": 0, "query": {"match": {"review": "word%d"}},
             "aggs": {"years": {"date_histogram": {"field": "published", "calendar_interval": "year"}}}}""", """
            {"query": {"script": {"script": {"source": "doc.pages.value %% 41 == params.rest",
                                             "params": {"rest": %d}}}}, "sort": ["number"]}""");

    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Random random = new Random(1);
    private final String address;

    private Client(String address) {
        this.address = address;
    }

    private String send(String method, String path, String body) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + address + path))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 300) {
            throw new IOException(method + " " + path + " failed: " + response.body());
        }
        return response.body();
    }

    private String document(int number) {
        StringBuilder review = new StringBuilder();
        for (int index = 0; index < 30; index++) {
            // Words with low numbers are the common ones.
            review.append(" word").append(random.nextInt(1 + random.nextInt(1 + random.nextInt(5000))));
        }
        long published = number * 30_000_000L;
        return """
                {"index": {"_id": "%d"}}
                {"number": %d, "author": "author%d", "review": "%s", "pages": %d, "published": %d}
                """.formatted(number, number, random.nextInt(300), review, random.nextInt(900), published);
    }

    private void fill() throws IOException, InterruptedException {
        send("GET", "/_cluster/health?wait_for_status=green&timeout=120s", "");
        send("PUT", "/books", INDEX);
        for (int batch = 0; batch < BATCHES; batch++) {
            StringBuilder documents = new StringBuilder();
            for (int index = 0; index < BATCH_SIZE; index++) {
                documents.append(document(batch * BATCH_SIZE + index));
            }
            String outcome = send("POST", "/books/_bulk?refresh=true&filter_path=errors", documents.toString());
            if (!outcome.equals("{\"errors\":false}")) {
                throw new IOException("some documents were refused: " + outcome);
            }
        }
        send("POST", "/books/_forcemerge?max_num_segments=1", "");
        send("POST", "/books/_refresh", "");
    }

    private void search() throws IOException, InterruptedException {
        String path = "/books/_search?request_cache=false&filter_path=hits.total,hits.hits._id,aggregations";
        for (int round = 0; round < ROUNDS; round++) {
            for (String search : SEARCHES) {
                System.out.println(send("POST", path, search.formatted(round)));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Client client = new Client(args[0]);
        client.fill();
        System.out.println(client.send("GET", "/books/_count?filter_path=count", ""));
        client.search();
        System.out.println(client.send("GET", "/_cluster/stats?filter_path=nodes.jvm.mem.heap_max_in_bytes", ""));
    }
}

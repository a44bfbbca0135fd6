import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.NumericDocValuesField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.index.MultiTerms;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortField;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;

/** Indexes made-up prose with a skewed vocabulary, then searches it. */
public class LuceneSearch {

    static final String[] SYLLABLES = "ka lo mi ren tu sha vor el ing ation pre dis ly ed on qua".split(" ");
    static final String[] QUERIES = { "%s", "%s %s %s", "+%s +%s -%s", "\"%s %s\"~4", "%.4s*", "%s~1 %s" };
    static final Random RANDOM = new Random(11);
    static final List<String> WORDS = Stream.generate(() ->
        RANDOM.ints(2 + RANDOM.nextInt(3), 0, SYLLABLES.length)
            .mapToObj(i -> SYLLABLES[i])
            .collect(Collectors.joining())
    )
        .limit(20_000)
        .toList();

    static String word() {
        return WORDS.get(RANDOM.nextInt(1 + RANDOM.nextInt(1 << (1 + RANDOM.nextInt(14)))));
    }

    public static void main(String[] args) throws Exception {
        List<String> texts = Stream.generate(() ->
            Stream.generate(LuceneSearch::word)
                .limit(20 + RANDOM.nextInt(120))
                .collect(Collectors.joining(" "))
        )
            .limit(1500)
            .toList();
        List<String> queries = IntStream.range(0, 120)
            .mapToObj(i -> String.format(QUERIES[i % QUERIES.length], word(), word(), word()))
            .toList();
        Laps.run(args, () -> {
            try (Directory directory = new MMapDirectory(Path.of("index")); Analyzer analyzer = new EnglishAnalyzer()) {
                index(directory, analyzer, texts);
                return search(directory, analyzer, queries);
            }
        });
    }

    static void index(Directory directory, Analyzer analyzer, List<String> texts) throws Exception {
        var config = new IndexWriterConfig(analyzer)
            .setOpenMode(IndexWriterConfig.OpenMode.CREATE)
            .setMaxBufferedDocs(500)
            .setMergePolicy(new LogDocMergePolicy());
        try (IndexWriter writer = new IndexWriter(directory, config)) {
            for (int i = 0; i < texts.size(); i++) {
                writer.addDocument(
                    List.of(
                        new StringField("id", "doc" + i, Field.Store.YES),
                        new TextField("body", texts.get(i), Field.Store.YES),
                        new NumericDocValuesField("year", 1900 + ((i * 37) % 120))
                    )
                );
            }
            writer.forceMerge(1);
        }
    }

    static String search(Directory directory, Analyzer analyzer, List<String> queries) throws Exception {
        try (DirectoryReader reader = DirectoryReader.open(directory)) {
            IndexSearcher searcher = new IndexSearcher(reader);
            QueryParser parser = new QueryParser("body", analyzer);
            Sort newest = new Sort(new SortField("year", SortField.Type.LONG, true));
            long matches = 0;
            long hash = 0;
            for (String text : queries) {
                Query query = parser.parse(text);
                matches += searcher.count(query);
                for (ScoreDoc hit : searcher.search(query, 5).scoreDocs) {
                    hash = hash * 31 + searcher.doc(hit.doc).get("id").hashCode();
                }
                for (ScoreDoc hit : searcher.search(query, 10, newest).scoreDocs) {
                    hash = hash * 31 + hit.doc;
                }
            }
            return (
                "docs="
                + reader.numDocs()
                + " terms="
                + MultiTerms.getTerms(reader, "body").size()
                + " matches="
                + matches
                + " hash="
                + hash
            );
        }
    }
}

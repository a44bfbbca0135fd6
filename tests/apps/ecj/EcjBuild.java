import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.eclipse.jdt.core.compiler.batch.BatchCompiler;

/** Builds part of the JDK's private copy of JLine, moved to an ordinary package, with the Eclipse compiler. */
public class EcjBuild {

    static final String PREFIX = "jdk.internal.le/jdk/internal/";

    public static void main(String[] args) throws Exception {
        List<String> sources = unpack();
        Laps.run(args, () -> compile(sources));
    }

    static List<String> unpack() throws IOException {
        List<String> sources = new ArrayList<>();
        try (ZipFile zip = new ZipFile(System.getProperty("java.home") + "/lib/src.zip")) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (!entry.getName().matches(PREFIX + "org/jline/(terminal|utils)/.*\\.java")) {
                    continue;
                }
                String text = new String(zip.getInputStream(entry).readAllBytes(), StandardCharsets.UTF_8);
                Path file = Path.of("src", entry.getName().substring(PREFIX.length()));
                Files.createDirectories(file.getParent());
                Files.writeString(file, text.replace("jdk.internal.org.jline", "org.jline"));
                sources.add(file.toString());
            }
        }
        Collections.sort(sources);
        return sources;
    }

    static String compile(List<String> sources) throws IOException {
        List<String> command = new ArrayList<>(List.of("-17", "-g", "-proc:none", "-encoding", "UTF-8", "-d", "out"));
        command.addAll(sources);
        StringWriter log = new StringWriter();
        PrintWriter writer = new PrintWriter(log);
        if (!BatchCompiler.compile(command.toArray(String[]::new), writer, writer, null)) {
            throw new AssertionError(log);
        }
        CRC32 crc = new CRC32();
        int classes = 0;
        try (var tree = Files.walk(Path.of("out"))) {
            for (Path file : tree.filter(Files::isRegularFile).sorted().toList()) {
                crc.update(Files.readAllBytes(file));
                Files.delete(file);
                classes++;
            }
        }
        long warnings = log
            .toString()
            .lines()
            .filter(line -> line.contains(". WARNING in "))
            .count();
        return "sources=" + sources.size() + " classes=" + classes + " warnings=" + warnings + " crc=" + crc.getValue();
    }
}

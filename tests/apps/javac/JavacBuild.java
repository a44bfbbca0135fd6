import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/** Rebuilds one package of the class library with the JDK's own compiler. */
public class JavacBuild {

    public static void main(String[] args) throws Exception {
        List<Path> sources = unpack("java.base/java/util/regex/[A-Z]\\w*\\.java");
        Laps.run(args, () -> compile(sources));
    }

    static List<Path> unpack(String pattern) throws Exception {
        List<Path> sources = new ArrayList<>();
        try (ZipFile zip = new ZipFile(System.getProperty("java.home") + "/lib/src.zip")) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (!entry.getName().matches(pattern)) {
                    continue;
                }
                Path file = Path.of("src", entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(zip.getInputStream(entry), file);
                sources.add(file);
            }
        }
        Collections.sort(sources);
        return sources;
    }

    static String compile(List<Path> sources) throws Exception {
        Path out = Files.createDirectories(Path.of("out"));
        List<String> options = List.of(
            "--patch-module",
            "java.base=src/java.base",
            "-d",
            out.toString(),
            "-g",
            "-proc:none",
            "-Xlint:all"
        );
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        var problems = new DiagnosticCollector<JavaFileObject>();
        try (var files = javac.getStandardFileManager(problems, Locale.ROOT, StandardCharsets.UTF_8)) {
            var units = files.getJavaFileObjectsFromPaths(sources);
            if (!javac.getTask(null, files, problems, options, null, units).call()) {
                throw new AssertionError(problems.getDiagnostics());
            }
        }
        CRC32 crc = new CRC32();
        int classes = 0;
        try (var tree = Files.walk(out)) {
            for (Path file : tree.filter(Files::isRegularFile).sorted().toList()) {
                crc.update(Files.readAllBytes(file));
                Files.delete(file);
                classes++;
            }
        }
        return (
            "sources="
            + sources.size()
            + " classes="
            + classes
            + " warnings="
            + problems.getDiagnostics().size()
            + " crc="
            + crc.getValue()
        );
    }
}

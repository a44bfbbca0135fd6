import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import support.Child;

/** Makes and uses archives, for the tests beside it. */
final class Archives {
    private Archives() {}

    static Child dumping(String file, String... options) {
        List<String> words = new ArrayList<>(List.of(options));
        words.addAll(List.of("-Xshare:dump", "-XX:SharedArchiveFile=" + Path.of(file).toAbsolutePath()));
        return Child.launcher(words.toArray(String[]::new));
    }

    /** Compiles public classes, which may use those built earlier, into a folder and a jar of this name. */
    static void build(String name, String... sources) throws Exception {
        Path folder = Files.createTempDirectory(Path.of("."), "sources");
        List<String> words = new ArrayList<>(List.of("-d", name, "-cp", "*"));
        for (String source : sources) {
            String file = source.split("public class ")[1].split(" ")[0] + ".java";
            words.add(Files.writeString(folder.resolve(file), source).toString());
        }
        Child.tool("javac", words.toArray(String[]::new)).run().exits(0);
        Child.tool("jar", "-cf", name + ".jar", "-C", name, ".").run().exits(0);
    }

    /** The words end in a main class of the test, and its arguments. */
    static Child running(List<String> options, String... words) {
        List<String> all = new ArrayList<>(List.of("-cp", Child.CLASS_PATH));
        all.addAll(options);
        all.addAll(List.of(words));
        return Child.launcher(all.toArray(String[]::new));
    }
}

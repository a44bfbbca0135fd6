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

    /** The words end in a main class of the test, and its arguments. */
    static Child running(List<String> options, String... words) {
        List<String> all = new ArrayList<>(List.of("-cp", Child.CLASS_PATH));
        all.addAll(options);
        all.addAll(List.of(words));
        return Child.launcher(all.toArray(String[]::new));
    }
}

package support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs a program, and compares its standard output with the file {@code Class.out} beside the test. An exit code other
 * than zero counts as a last line. With {@code RECORD_TRANSCRIPTS} in the environment, the file is written instead.
 */
public final class Transcript {
    /** Code that gives a result or throws. */
    public interface Body {
        Object run() throws Throwable;
    }

    private Transcript() {}

    /** Prints a line with the body's result, or with the class of what it throws. */
    public static void report(String label, Body body) {
        Object result;
        try {
            result = body.run();
        } catch (Throwable thrown) {
            result = "threw " + thrown.getClass().getName();
        }
        System.out.println(label + ": " + result);
    }

    /** The arguments are any VM flags, and then the program's class. */
    public static void main(String[] args) throws Exception {
        Path file = Path.of(System.getProperty("test.src"), args[args.length - 1] + ".out");
        Child.Result result = Child.java(args).run();
        List<String> actual = new ArrayList<>(result.out.lines().toList());
        if (result.code != 0) {
            actual.add("[exit code " + result.code + "]");
        }
        if (System.getenv("RECORD_TRANSCRIPTS") != null) {
            Files.write(file, actual);
        }
        compare(Files.readAllLines(file), actual);
    }

    private static void compare(List<String> expected, List<String> actual) {
        StringBuilder differences = new StringBuilder();
        for (int i = 0; i < Math.min(expected.size(), actual.size()); i++) {
            if (!expected.get(i).equals(actual.get(i))) {
                differences.append("\n- ").append(expected.get(i)).append("\n+ ").append(actual.get(i));
            }
        }
        if (expected.size() != actual.size()) {
            differences.append("\nexpected ").append(expected.size()).append(" lines, but got ").append(actual.size());
        }
        if (differences.length() > 0) {
            throw new AssertionError("the output differs" + differences);
        }
    }
}

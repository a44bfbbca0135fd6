package support;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Another process, usually of the VM under test. */
public final class Child {
    /** The class path that holds the test and its libraries. */
    public static final String CLASS_PATH = System.getProperty("test.class.path");

    private final ProcessBuilder builder;

    private Child(Path program, String[] arguments) {
        List<String> command = new ArrayList<>();
        command.add(program.toString());
        command.addAll(List.of(arguments));
        builder = new ProcessBuilder(command);
        builder.environment().remove("CLASSPATH");
    }

    /** Any program. A bare name is looked for on the path. */
    public static Child of(Path program, String... arguments) {
        return new Child(program, arguments);
    }

    /** The VM under test, with the flags under test and the test's class path before these arguments. */
    public static Child java(String... arguments) {
        List<String> first = new ArrayList<>(List.of("-cp", CLASS_PATH));
        first.addAll(List.of(System.getProperty("test.vm.opts").split(" ")));
        first.removeIf(String::isEmpty);
        Child child = launcher(arguments);
        child.builder.command().addAll(1, first);
        return child;
    }

    /** The VM under test, with these arguments alone. */
    public static Child launcher(String... arguments) {
        return of(Path.of(System.getProperty("test.jdk"), "bin", "java"), arguments);
    }

    /** One of the JDK's own tools, such as javac or jar. */
    public static Child tool(String name, String... arguments) {
        return of(Path.of(System.getProperty("compile.jdk"), "bin", name), arguments);
    }

    public Child with(String variable, String value) {
        builder.environment().put(variable, value);
        return this;
    }

    public Child in(Path folder) {
        builder.directory(folder.toFile());
        return this;
    }

    /** Has another command, such as taskset, start it. */
    public Child under(List<String> wrapper) {
        builder.command().addAll(0, wrapper);
        return this;
    }

    /** Starts it with both of its streams going to a file. */
    public Process start(Path log) throws IOException {
        return builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }

    /** Runs it with no input, and copies what it printed to the test's own output. */
    public Result run() throws IOException, InterruptedException {
        @SuppressWarnings("deprecation") // JDK 17 lacks threadId.
        String name = "child-" + Thread.currentThread().getId();
        Path out = Path.of(name + ".out");
        Path err = Path.of(name + ".err");
        System.out.println("$ " + String.join(" ", builder.command()));
        Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        process.getOutputStream().close();
        Result result = new Result(process.waitFor(), read(out), read(err));
        System.out.print(result.out + result.err);
        return result;
    }

    private static String read(Path file) throws IOException {
        return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    }

    /** How a child ended. Each check returns the result, for the next. */
    public static final class Result {
        public final int code;
        public final String out;
        public final String err;

        private Result(int code, String out, String err) {
            this.code = code;
            this.out = out;
            this.err = err;
        }

        public Result exits(int expected) {
            Check.equal(expected, code);
            return this;
        }

        /** It succeeded, and its standard output is exactly these lines. */
        public Result prints(String... lines) {
            Check.equal(List.of(lines), out.lines().toList());
            return exits(0);
        }

        /** The text is on one of its two streams. */
        public Result mentions(String text) {
            Check.contains(text, out + err);
            return this;
        }
    }
}

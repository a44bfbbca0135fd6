package support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A JDK that bromo has created. */
public record JavaHome(Path folder) {
    public static JavaHome create(String name) throws IOException, InterruptedException {
        Child.launcher("--create-jdk", name).run().exits(0);
        return new JavaHome(Path.of(name).toRealPath());
    }

    /** Writes a file, and the folders above it. */
    public static void write(String file, String text) throws IOException {
        Files.createDirectories(Path.of(file).toAbsolutePath().getParent());
        Files.writeString(Path.of(file), text);
    }

    public Child tool(String name, String... arguments) {
        return Child.of(folder.resolve("bin").resolve(name), arguments);
    }

    /** Another program, which is to find its JDK through the environment. */
    public Child under(String program, String... arguments) {
        return Child.of(Path.of(program), arguments).with("JAVA_HOME", folder.toString());
    }
}

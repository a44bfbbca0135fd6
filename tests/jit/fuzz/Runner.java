import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Runs generated programs from the class path, and prints a checksum for each on standard error. Each has a loader of
 * its own, so that no program sees the profiles of another, and old ones are unloaded.
 */
public final class Runner extends ClassLoader {
    private static final Map<String, byte[]> FILES = new HashMap<>();

    private Runner() {
        super(null);
    }

    @Override
    protected Class<?> findClass(String name) {
        byte[] file = FILES.computeIfAbsent(name, Runner::read);
        return defineClass(name, file, 0, file.length);
    }

    private static byte[] read(String name) {
        try (InputStream stream = getSystemResourceAsStream(name + ".class")) {
            return stream.readAllBytes();
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    /** The arguments are the names of the programs. */
    public static void main(String[] args) throws ReflectiveOperationException {
        for (String name : args) {
            LongSupplier program = (LongSupplier) new Runner().loadClass(name).getConstructor().newInstance();
            System.err.println(name + " " + program.getAsLong());
        }
    }
}

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Links the files 0.class, 1.class and so on of a folder, each in its own loader, and prints a verdict for each. */
public final class Linker extends ClassLoader {
    public static void main(String[] args) throws IOException {
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            byte[] bytes = Files.readAllBytes(Path.of(args[0], i + ".class"));
            try {
                // Reflection links the class, and does not initialise it.
                new Linker().defineClass(null, bytes, 0, bytes.length).getDeclaredConstructors();
                System.out.println("ok");
            } catch (LinkageError e) {
                System.out.println(e.toString().lines().findFirst().orElseThrow());
            }
        }
    }
}

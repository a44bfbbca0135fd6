import java.io.File;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.security.Security;
import java.util.Locale;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Stream;

/** Prints all that it can learn of its surroundings. */
public class Surroundings {
    public static void main(String[] args) throws Exception {
        // This one says whether there is an archive.
        System.clearProperty("java.vm.info");
        System.out.println(new TreeMap<>(System.getProperties()));
        System.out.println(System.getenv("COLOUR") + " é " + Charset.defaultCharset());
        System.out.printf("%s %s %,.2f%n", Locale.getDefault(), TimeZone.getDefault().getID(), 1234.5);
        System.out.println(new File("a").getAbsolutePath() + " " + Path.of("b").toAbsolutePath());
        System.out.println(Runtime.getRuntime().maxMemory() + " " + ForkJoinPool.getCommonPoolParallelism());
        System.out.println(Surroundings.class.desiredAssertionStatus() + " " + String.class.desiredAssertionStatus());
        System.out.println(Object.class.getModule().isOpen("java.lang", Surroundings.class.getModule()));
        System.out.println(Integer.valueOf(500) == Integer.valueOf(500));
        System.out.println(Surroundings.class.getResource("Surroundings.class") + " " + String.class.getPackage());
        Thread main = Thread.currentThread();
        System.out.println(main + " " + main.getThreadGroup().activeCount());
        System.out.println(main.getContextClassLoader().getName());
        System.out.println(Thread.getAllStackTraces().keySet().stream().map(Thread::getName).sorted().toList());
        System.out.println(Stream.of(1, 2).map(number -> "#" + number).toList());
        System.out.println(Security.getProperty("keystore.type"));
        try {
            System.out.println(ByteBuffer.allocateDirect(2 << 20).capacity());
        } catch (OutOfMemoryError expected) {
            System.out.println("past the limit of direct memory");
        }
    }
}

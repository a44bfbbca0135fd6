import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntUnaryOperator;

/** A server with a thread for each connection: 2,000 threads each load classes, and then all stay alive. */
public class LoadingThreads {

    private static final int THREADS = 2000;
    private static final String[] PLUGINS = {"Squares", "Digits", "Collatz"};
    /** Long enough for a VM to give back what it keeps only while it is busy. */
    private static final long QUIET_MILLIS = 3000;

    public static class Squares implements IntUnaryOperator {
        @Override
        public int applyAsInt(int number) {
            return number * number;
        }
    }

    public static class Digits implements IntUnaryOperator {
        @Override
        public int applyAsInt(int number) {
            return Integer.toString(number).length();
        }
    }

    public static class Collatz implements IntUnaryOperator {
        @Override
        public int applyAsInt(int number) {
            int steps = 0;
            for (long value = number; value > 1; steps++) {
                value = value % 2 == 0 ? value / 2 : 3 * value + 1;
            }
            return steps;
        }
    }

    /** Defines copies of its own, so that each thread has classes to parse, verify and link. */
    private static final class Copier extends ClassLoader {
        IntUnaryOperator instantiate(String plugin) throws IOException, ReflectiveOperationException {
            String name = LoadingThreads.class.getName() + "$" + plugin;
            try (InputStream file = getResourceAsStream(name + ".class")) {
                byte[] bytes = file.readAllBytes();
                return (IntUnaryOperator) defineClass(name, bytes, 0, bytes.length).getConstructor().newInstance();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        CountDownLatch loaded = new CountDownLatch(THREADS);
        LongAdder sum = new LongAdder();
        for (int i = 0; i < THREADS; i++) {
            int number = i;
            Thread thread = new Thread(() -> serve(number, sum, loaded));
            thread.setDaemon(true);
            thread.start();
        }
        loaded.await();
        Thread.sleep(QUIET_MILLIS);
        System.out.println(sum);
        System.err.println("resident-kib " + residentKibibytes());
    }

    private static void serve(int number, LongAdder sum, CountDownLatch loaded) {
        Copier loader = new Copier();
        try {
            for (String plugin : PLUGINS) {
                sum.add(loader.instantiate(plugin).applyAsInt(number));
            }
            loaded.countDown();
            Thread.sleep(Long.MAX_VALUE);
        } catch (IOException | ReflectiveOperationException | InterruptedException unexpected) {
            unexpected.printStackTrace();
            System.exit(1);
        }
    }

    private static String residentKibibytes() throws IOException {
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith("VmRSS:")) {
                return line.replaceAll("\\D", "");
            }
        }
        throw new IOException("the kernel reports no resident size");
    }
}

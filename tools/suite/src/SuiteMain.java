import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/**
 * Runs a test by jtreg's rules: it passes when its main method returns, and fails when any of its threads ends with an
 * exception. It uses no lambdas and joins no strings, so that a simple test needs little of the VM.
 */
public final class SuiteMain extends ThreadGroup implements Runnable {
    private static final int PASSED = 95;
    private static final int FAILED = 97;

    private final String[] command;

    private SuiteMain(String[] command) {
        super("MainThreadGroup");
        this.command = command;
    }

    /** The arguments are the test's class, and then its own. */
    public static void main(String[] args) throws InterruptedException {
        SuiteMain test = new SuiteMain(args);
        Thread thread = new Thread(test, test, "MainThread");
        thread.start();
        thread.join();
        System.exit(PASSED);
    }

    @Override
    public void run() {
        try {
            Object arguments = Arrays.copyOfRange(command, 1, command.length);
            Class.forName(command[0]).getMethod("main", String[].class).invoke(null, arguments);
        } catch (InvocationTargetException e) {
            uncaughtException(Thread.currentThread(), e.getCause());
        } catch (ReflectiveOperationException e) {
            uncaughtException(Thread.currentThread(), e);
        }
    }

    @Override
    public void uncaughtException(Thread thread, Throwable exception) {
        try {
            exception.printStackTrace();
        } finally {
            // Printing can fail too, when the heap is full.
            Runtime.getRuntime().halt(FAILED);
        }
    }

    /** Prints a system property, for a requirement that names it. */
    public static final class Property {
        private Property() {}

        public static void main(String[] args) {
            System.out.print(System.getProperty(args[0]));
        }
    }
}

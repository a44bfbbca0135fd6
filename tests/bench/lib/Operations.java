import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;

/**
 * Times the operations of a class: its methods of package access, each of which is static, takes nothing and returns a
 * checksum. The checksums go to standard output, where they must equal the reference VM's, and the times to standard
 * error. The operations of one class share profiles, as the parts of a program do.
 */
public final class Operations {

    private static final long ROUND_NANOS = 20_000_000;
    private static final int CALLS_BETWEEN_CLOCKS = 16;

    private Operations() {}

    /** Runs each operation for as many rounds as {@code args[0]} says, and reports the time of a call in the best. */
    public static void time(Class<?> family, String[] args) throws ReflectiveOperationException {
        int rounds = Integer.parseInt(args[0]);
        Method[] methods = family.getDeclaredMethods();
        Arrays.sort(methods, Comparator.comparing(Method::getName));
        for (Method method : methods) {
            if (method.getModifiers() == Modifier.STATIC) {
                System.out.println(method.getName() + " " + method.invoke(null));
                long best = Long.MAX_VALUE;
                for (int i = 0; i < rounds; i++) {
                    best = Math.min(best, round(method));
                }
                System.err.println("operation-ns " + method.getName() + " " + best);
            }
        }
    }

    private static long round(Method operation) throws ReflectiveOperationException {
        long start = System.nanoTime();
        long calls = 0;
        long elapsed;
        do {
            for (int i = 0; i < CALLS_BETWEEN_CLOCKS; i++) {
                operation.invoke(null);
            }
            calls += CALLS_BETWEEN_CLOCKS;
            elapsed = System.nanoTime() - start;
        } while (elapsed < ROUND_NANOS);
        return elapsed / calls;
    }
}

/*
 * @test
 * @summary A check that fails all the time throws a new exception of the right class, in the end without a stack trace
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @run main/othervm -Xbatch HotExceptions bare
 * @run main/othervm -Xbatch -XX:-OmitStackTraceInFastThrow HotExceptions whole
 */

import support.Check;

public class HotExceptions {
    static final int ROUNDS = 40_000;
    static final Object LOCK = new Object();
    static int[] numbers = {1, 2};
    static Object[] strings = new String[1];
    static int finished;

    static int fail(int kind, boolean fails) {
        synchronized (LOCK) {
            try {
                return switch (kind) {
                    case 0 -> (fails ? null : numbers).length;
                    case 1 -> numbers[fails ? 2 : 1];
                    case 2 -> 2 / (fails ? 0 : 1);
                    case 3 -> ((String) (fails ? LOCK : "ab")).length();
                    default -> (strings[0] = fails ? LOCK : "ab").toString().length();
                };
            } finally {
                finished++;
            }
        }
    }

    static RuntimeException attempt(int kind, boolean fails) {
        try {
            Check.equal(2, fail(kind, fails));
            return null;
        } catch (RuntimeException e) {
            return e;
        }
    }

    static void check(int kind, Class<?> expected, boolean endsBare) {
        Check.that(attempt(kind, true).getStackTrace().length > 0, "the first failure has a trace");
        RuntimeException last = null;
        for (int round = 0; round < ROUNDS; round++) {
            Check.equal(null, attempt(kind, false));
            RuntimeException thrown = attempt(kind, true);
            Check.equal(expected, thrown.getClass());
            Check.that(thrown != last, "each exception is new");
            last = thrown;
        }
        Check.equal(endsBare, last.getStackTrace().length == 0);
        Check.equal(endsBare, last.getMessage() == null);
        Check.equal(null, last.getCause());
        Check.equal(0, last.getSuppressed().length);
        Check.that(!Thread.holdsLock(LOCK), "the monitor has been released");
    }

    public static void main(String[] args) {
        Class<?>[] classes = {
            NullPointerException.class,
            ArrayIndexOutOfBoundsException.class,
            ArithmeticException.class,
            ClassCastException.class,
            ArrayStoreException.class,
        };
        for (int kind = 0; kind < classes.length; kind++) {
            check(kind, classes[kind], args[0].equals("bare"));
        }
        Check.equal(classes.length * (2 * ROUNDS + 1), finished);
    }
}

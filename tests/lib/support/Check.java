package support;

import java.util.Arrays;
import java.util.Objects;

/** Assertions that hold with or without -ea. */
public final class Check {
    /** Code that may throw anything. */
    public interface Action {
        void run() throws Throwable;
    }

    private Check() {}

    public static void that(boolean condition, String claim) {
        if (!condition) {
            throw new AssertionError("not true: " + claim);
        }
    }

    /** Arrays are compared by their contents. */
    public static void equal(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) {
            throw new AssertionError("expected " + show(expected) + ", but got " + show(actual));
        }
    }

    public static void equal(long expected, long actual) {
        equal((Object) expected, (Object) actual);
    }

    /** Exact: NaN equals NaN, and 0.0 differs from -0.0. */
    public static void equal(double expected, double actual) {
        equal((Object) expected, (Object) actual);
    }

    public static void contains(String part, String text) {
        if (text == null || !text.contains(part)) {
            throw new AssertionError("expected " + show(part) + " in " + show(text));
        }
    }

    /** Returns the exception, whose class must be exactly {@code expected}. */
    public static <T extends Throwable> T thrown(Class<T> expected, Action action) {
        try {
            action.run();
        } catch (Throwable actual) {
            if (actual.getClass() != expected) {
                throw new AssertionError("expected " + expected.getName() + ", but got " + actual, actual);
            }
            return expected.cast(actual);
        }
        throw new AssertionError("expected " + expected.getName() + ", but nothing was thrown");
    }

    private static String show(Object value) {
        return Arrays.deepToString(new Object[] {value});
    }
}

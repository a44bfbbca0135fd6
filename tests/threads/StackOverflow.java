/*
 * @test
 * @summary StackOverflowError from many kinds of frame is catchable, runs finally blocks, releases monitors and
 *     leaves the thread usable
 * @library /lib
 * @build StackOverflow
 * @run driver support.Transcript -Xss512k StackOverflow
 */

import static support.Transcript.report;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

public class StackOverflow {
    static int depth;
    static int unwound;
    static final Object LOCK = new Object();
    static final Method SELF;
    static final MethodHandle HANDLE;
    static {
        try {
            SELF = StackOverflow.class.getDeclaredMethod("reflective");
            HANDLE = MethodHandles.lookup().findStatic(
                    StackOverflow.class, "handled", MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void empty() {
        empty();
    }

    static void counted() {
        depth++;
        try {
            counted();
        } finally {
            unwound++;
        }
    }

    static synchronized void locked() {
        synchronized (LOCK) {
            locked();
        }
    }

    static void ownLock() {
        synchronized (new Object()) {
            ownLock();
        }
    }

    static double wide(long a, long b, long c, long d, double e, double f, double g, double h, Object o, int i) {
        return wide(b, c, d, a + 1, f, g, h, e + i, o, i) + a * b + c * d + e * f + g * h;
    }

    static void reflective() throws Throwable {
        try {
            SELF.invoke(null);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static void handled() throws Throwable {
        HANDLE.invokeExact();
    }

    static int natives(int[] a) {
        int[] b = a.clone();
        System.arraycopy(a, 0, b, 0, 1);
        return natives(b) + b.hashCode();
    }

    static long sum(int n) {
        return n == 0 ? 0 : n + sum(n - 1);
    }

    static class Builder {
        final Builder next = new Builder();
    }

    static class Initialiser {
        static int x;
        static {
            empty();
        }
    }

    /** Catches at every level on the way out until there is room for some real work. */
    static long nearTheEdge() {
        try {
            return nearTheEdge();
        } catch (StackOverflowError e) {
            return sum(50) + new int[] {1, 2}.clone().length;
        }
    }

    /** Every frame holds an object that a collection at the deepest point must keep and update. */
    static int holding(int n) {
        int[] mine = {n};
        int bad;
        try {
            bad = holding(n + 1);
        } catch (StackOverflowError e) {
            System.gc();
            bad = 0;
        }
        last = mine;
        return bad + (mine[0] == n ? 0 : 1);
    }

    static volatile Object last;

    static Object onThread(long stack, Callable<Object> body) throws Exception {
        FutureTask<Object> task = new FutureTask<>(body);
        new Thread(null, task, "deep", stack).start();
        try {
            return task.get();
        } catch (ExecutionException e) {
            return e.getCause().getClass().getName();
        }
    }

    public static void main(String[] args) throws Exception {
        System.gc();
        for (String when : List.of("cold", "hot")) {
            report(when + " empty frames", () -> {
                empty();
                return null;
            });
            report(when + " wide frames", () -> wide(1, 2, 3, 4, 5, 6, 7, 8, LOCK, 9));
            report(when + " finally blocks", () -> {
                depth = unwound = 0;
                try {
                    counted();
                } catch (StackOverflowError e) {
                    return (depth > 1000) + " " + (depth - unwound);
                }
                return null;
            });
            report(when + " monitors", () -> {
                locked();
                return null;
            });
            report(when + " monitors afterwards", () -> Thread.holdsLock(LOCK) + " " + onThread(0, () -> {
                synchronized (StackOverflow.class) {
                    synchronized (LOCK) {
                        return "free";
                    }
                }
            }));
            report(when + " a lock per frame", () -> {
                ownLock();
                return null;
            });
            report(when + " constructors", () -> new Builder());
            report(when + " method handles", () -> {
                handled();
                return null;
            });
            report(when + " native calls", () -> natives(new int[1]));
            report(when + " library code", () -> {
                List<Object> l = new ArrayList<>();
                l.add(l);
                return l.hashCode();
            });
            report(when + " work near the edge", () -> nearTheEdge());
            report(when + " collection near the edge", () -> holding(0));
            int caught = 0;
            for (int i = 0; i < 100; i++) {
                try {
                    if (i % 2 == 0) {
                        counted();
                    } else {
                        empty();
                    }
                } catch (StackOverflowError e) {
                    caught++;
                }
            }
            System.out.println(when + " repeated: " + caught + ", then " + sum(1500));
        }
        report("reflection", () -> {
            try {
                reflective();
            } catch (StackOverflowError | InvocationTargetException e) {
                return "overflowed";
            }
            return null;
        });
        report("initialiser", () -> Initialiser.x);
        report("initialiser again", () -> Initialiser.x);
        report("trace", () -> {
            try {
                empty();
            } catch (StackOverflowError e) {
                return (e.getStackTrace().length > 100) + " " + e.getStackTrace()[5].getMethodName();
            }
            return null;
        });
        report("tiny stack", () -> onThread(1, () -> {
            empty();
            return null;
        }));
        report("large stack", () -> onThread(256L << 20, () -> sum(400_000)));
    }
}

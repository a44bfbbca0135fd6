/*
 * @test
 * @summary Exceptions the VM raises: their messages, which one wins when two apply, what has happened by then, and
 *     finally blocks
 * @library /lib
 * @build Exceptions
 * @run driver support.Transcript Exceptions
 */

import java.util.Arrays;
import java.util.List;

@SuppressWarnings({"finally", "try"})
public class Exceptions {
    static class Node {
        Node next;
        int value;
        long[] longs;
        Node[][] grid = new Node[2][2];

        Node next() {
            return next;
        }

        void take(int a, String[] b, Object c) {}
    }

    static Node nothing;
    static Node node = new Node();
    static Object lock;
    static Object text = "text";
    static RuntimeException noException;
    static Integer noInteger;
    static int zero;
    static int minusOne = -1;
    static final StringBuilder LOG = new StringBuilder();

    interface Action {
        void run() throws Throwable;
    }

    static void check(String label, Action action) {
        LOG.setLength(0);
        String result = "completed";
        try {
            action.run();
        } catch (Throwable t) {
            result = t.getClass().getName() + (label.startsWith("class of") ? "" : ": " + t.getMessage());
        }
        System.out.println(label + ": " + result + (LOG.length() > 0 ? " [" + LOG + "]" : ""));
    }

    static <T> T log(String s, T value) {
        LOG.append(s);
        return value;
    }

    static int parameter(int a, long b, Node c) {
        return c.value;
    }

    static void copy(Object from, int i, Object to, int j, int n) {
        System.arraycopy(from, i, to, j, n);
    }

    static synchronized void throwsLocked() {
        throw new IllegalStateException("locked");
    }

    static int finallyWins() {
        try {
            throw new Error();
        } finally {
            return 2;
        }
    }

    static int savedResult() {
        int i = 1;
        try {
            return i;
        } finally {
            i = 5;
            LOG.append(i);
        }
    }

    record Resource(String name) implements AutoCloseable {
        @Override
        public void close() {
            LOG.append(name);
            throw new IllegalStateException(name);
        }
    }

    public static void main(String[] args) {
        check("read field", () -> LOG.append(nothing.value));
        check("write field", () -> node.next.value = 1);
        check("call", () -> node.next().take(1, null, null));
        check("interface call", () -> ((List<?>) lock).size());
        check("array length", () -> LOG.append(node.longs.length));
        check("array load", () -> LOG.append(node.longs[0]));
        check("array store", () -> node.longs[0] = 1);
        check("array element", () -> node.grid[1][zero].next = null);
        check("monitor", () -> {
            synchronized (lock) {
                LOG.append("in");
            }
        });
        check("throw null", () -> { throw noException; });
        check("unbox", () -> LOG.append(noInteger + 1));
        check("parameter", () -> parameter(1, 2, null));
        check("two sources", () -> (zero == 0 ? nothing : node).next());
        check("explicit", () -> { throw new NullPointerException(); });
        check("index high", () -> LOG.append((new int[3])[3]));
        check("index low", () -> (new Object[0])[Integer.MIN_VALUE] = null);
        check("int division", () -> LOG.append(1 / zero));
        check("long remainder", () -> LOG.append(1L % zero));
        check("negative size", () -> LOG.append(new byte[minusOne].length));
        check("negative inner size under an empty outer", () -> LOG.append(new int[0][minusOne].length));
        check("array store type", () -> ((Object[]) new Integer[1])[0] = text);
        check("array store of an array", () -> ((Object[]) new long[1][])[0] = new int[0]);
        check("cast", () -> LOG.append((Integer) text));
        check("cast of a program class", () -> LOG.append((String) (Object) node));
        check("cast of an array", () -> LOG.append(((Object[]) (Object) new int[0]).length));
        check("class of unowned notify", () -> text.notify());
        check("arguments before the null check", () -> nothing.take(log("a", 1), log("b", null), log("c", null)));
        check("value before the index check", () -> (new int[0])[log("i", 4)] = log("v", 1));
        check("index before the store check", () -> ((Object[]) new Integer[1])[1] = text);
        check("compound assignment checks first", () -> (new int[0])[log("i", 4)] += log("v", 1));
        check("class of copy from null", () -> copy(null, -1, text, 0, 0));
        check("class of copy from a non-array", () -> copy(text, -1, new int[1], 0, 0));
        check("class of copy between kinds", () -> copy(new int[1], 0, new float[1], 0, 0));
        check("class of copy overflow", () -> copy(new int[4], 2, new int[4], 2, Integer.MAX_VALUE));
        check("class of empty copy at the end", () -> copy(new int[4], 4, new int[4], 4, 0));
        check("class of empty copy past the end", () -> copy(new int[4], 5, new int[4], 0, 0));
        check("class of partial copy", () -> {
            String[] to = new String[4];
            try {
                copy(new Object[] {"a", null, 3, "d"}, 0, to, 0, 4);
            } finally {
                LOG.append(Arrays.toString(to));
            }
        });
        check("monitors released", () -> {
            try {
                synchronized (node) {
                    throwsLocked();
                }
            } finally {
                LOG.append(Thread.holdsLock(node) + " " + Thread.holdsLock(Exceptions.class));
            }
        });
        check("finally", () -> {
            int a = finallyWins();
            int b = savedResult();
            LOG.append(" " + a + " " + b);
        });
        check("finally in a loop", () -> {
            for (int i = 0; i < 5; i++) {
                try {
                    try {
                        if (i == 1) {
                            continue;
                        }
                        if (i == 3) {
                            break;
                        }
                        LOG.append(6 / (2 - i));
                    } finally {
                        LOG.append('f');
                    }
                } catch (ArithmeticException e) {
                    LOG.append('c');
                } finally {
                    LOG.append('F');
                }
            }
        });
        check("suppressed", () -> {
            try (Resource a = new Resource("a"); Resource b = new Resource("b")) {
                LOG.append(1 / zero);
            } catch (ArithmeticException e) {
                LOG.append(Arrays.toString(e.getSuppressed()));
                throw e;
            }
        });
    }
}

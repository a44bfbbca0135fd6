/*
 * @test
 * @summary Loops warmed on safe bounds, then given bounds that overflow or overrun: the same exception, at the same
 *     iteration, as in an interpreter
 * @library /lib
 * @build RangeChecks
 * @run driver support.Transcript RangeChecks
 */

import java.util.Arrays;

public class RangeChecks {
    static final int MAX = Integer.MAX_VALUE;
    static final int MIN = Integer.MIN_VALUE;
    static int steps;
    static int[] missing;
    static int[] present = new int[200];

    static void up(int[] a, int from, int to, int k) {
        for (int i = from; i < to; i++) {
            steps++;
            a[i + k] += i;
        }
    }

    static void inclusive(int[] a, int from, int to, int k) {
        for (int i = from; i <= to; i++) {
            steps++;
            a[i - k] += i;
        }
    }

    static void down(int[] a, int from, int to, int k) {
        for (int i = to; i >= from; i--) {
            steps++;
            a[i + k] ^= i;
        }
    }

    static void stride(int[] a, int from, int to, int k) {
        for (int i = from; i < to; i += 7) {
            steps++;
            a[i + k] += 3;
        }
    }

    static void hugeStride(int[] a, int from, int to, int k) {
        for (int i = from; i < to && steps < 50; i += 1 << 30) {
            steps++;
            a[i >>> 26] += k;
        }
    }

    static void scaled(int[] a, int from, int to, int k) {
        for (int i = from; i < to; i++) {
            steps++;
            a[4 * i + k] += 1;
        }
    }

    static void mirrored(int[] a, int from, int to, int k) {
        for (int i = from; i < to; i++) {
            steps++;
            a[a.length - 1 - i - k] += i;
        }
    }

    static void unequal(int[] a, int from, int to, int k) {
        for (int i = from; i != to; i += 2) {
            steps++;
            a[i + k] += 1;
        }
    }

    static void bottomTested(int[] a, int from, int to, int k) {
        int i = from;
        do {
            steps++;
            a[i + k] += 1;
        } while (++i < to);
    }

    static void longCounter(int[] a, int from, int to, int k) {
        for (long i = from; i < to + 1L; i++) {
            steps++;
            a[(int) (i + k)] += 1;
        }
    }

    static void byteCounter(int[] a, int from, int to, int k) {
        for (byte i = (byte) from; i < to; i++) {
            steps++;
            a[i] += k;
        }
    }

    static void neighbours(int[] a, int from, int to, int k) {
        int i = to + k;
        steps++;
        a[i] = 1;
        steps++;
        a[i + 2] = 2;
        steps++;
        a[i - 3] = 3;
    }

    static void reduced(int[] a, int from, int to, int k) {
        steps++;
        a[Math.abs(from) % a.length]++;
        steps++;
        a[(to + k) % a.length]++;
        steps++;
        a[k & a.length - 1]++;
    }

    static void unboxed(int[] a, int from, int to, int k) {
        Integer half = from;
        for (int i = 0; i < 5; i++) {
            steps++;
            a[half * 2 + i] += to;
        }
    }

    static void twoFaults(int[] a, int from, int to, int k) {
        int[] b = k == 0 ? present : missing;
        for (int i = from; i < to; i++) {
            steps++;
            a[i] += 1;
            b[0] += 100 / (to - 31);
        }
    }

    interface Loop {
        void run(int[] a, int from, int to, int k);
    }

    static final int[][] EDGES = {{0, 200, 0}, {0, 201, 0}, {-1, 10, 0}, {5, 5, 1000}, {9, 3, 0}, {0, 31, 0},
            {0, 20, 190}, {0, 20, -1}, {300, 310, 1}, {1, 8, 0}, {0, MAX, 0}, {MIN, 10, 0}, {MAX - 9, MAX, MIN + 20},
            {MAX - 9, MAX, MAX - 20}, {MIN, MIN + 9, MIN + 50}, {1 << 30, (1 << 30) + 9, 0}, {0, 9, MAX}, {3, MIN, 0}};

    static String attempt(Loop loop, int length, int[] edge) {
        int[] a = new int[length];
        steps = 0;
        String end = "ok";
        try {
            loop.run(a, edge[0], edge[1], edge[2]);
        } catch (RuntimeException e) {
            end = e.getClass().getSimpleName();
        }
        return end + " after " + steps + " steps, array " + Integer.toHexString(Arrays.hashCode(a));
    }

    static void test(String label, Loop loop) {
        int[] a = new int[200];
        // Warm again before each edge, since the last one may have thrown the compiled code away.
        for (int e = 0; e < EDGES.length; e++) {
            for (int i = 0; i < (e == 0 ? 60_000 : 8000); i++) {
                steps = 0;
                loop.run(a, 2 * (i & 1), 20 + 2 * (i & 7), 0);
            }
            int[] edge = EDGES[(e + label.length()) % EDGES.length];
            System.out.println(label + " " + Arrays.toString(edge) + ": " + attempt(loop, 200, edge));
        }
        System.out.println(label + ", empty array: " + attempt(loop, 0, EDGES[0]));
    }

    public static void main(String[] args) {
        test("up", RangeChecks::up);
        test("inclusive", RangeChecks::inclusive);
        test("down", RangeChecks::down);
        test("stride", RangeChecks::stride);
        test("huge stride", RangeChecks::hugeStride);
        test("scaled", RangeChecks::scaled);
        test("mirrored", RangeChecks::mirrored);
        test("unequal", RangeChecks::unequal);
        test("tested at the bottom", RangeChecks::bottomTested);
        test("long counter", RangeChecks::longCounter);
        test("byte counter", RangeChecks::byteCounter);
        test("neighbours", RangeChecks::neighbours);
        test("reduced index", RangeChecks::reduced);
        test("unboxed overflow", RangeChecks::unboxed);
        test("competing faults", RangeChecks::twoFaults);
    }
}

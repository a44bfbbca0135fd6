/*
 * @test
 * @summary Loops entered once and compiled while running keep all their state, and let collections and stack dumps
 *     happen in the middle
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @build OsrSafepoints
 * @run driver support.Transcript -Xmx64m OsrSafepoints
 */

/*
 * @test id=stress
 * @summary The same, with forced collections far enough apart for it to finish
 * @requires vm.opt.StressGC != null
 * @library /lib
 * @build OsrSafepoints
 * @run driver support.Transcript -XX:StressGC=30000 -Xmx64m OsrSafepoints
 */

import java.util.Arrays;

public class OsrSafepoints {
    static volatile boolean stop;
    static volatile Object garbage;
    static final Object OUTER = new Object();

    static String manyLocals(int n) {
        byte b = 1;
        short s = 2;
        char c = 3;
        int i1 = 4;
        int i2 = 5;
        int i3 = 6;
        long l1 = 7;
        long l2 = 8;
        long l3 = 9;
        float f = 1;
        double d1 = 1;
        double d2 = -0.0;
        String untouched = "kept" + n;
        Object nothing = null;
        int[] array = new int[8];
        {
            long dead = n * 3L;
            l1 += dead;
        }
        for (int i = 0; i < n; i++) {
            b += 3;
            s -= b;
            c += s;
            int t = i1;
            i1 = i2;
            i2 = i3;
            i3 = t + c;
            l1 = l1 * 31 + i3;
            l2 ^= l1 >>> 7;
            l3 += l2;
            f = f * 0.5f + b;
            d1 = d1 * 0.25 + f;
            array[i & 7] += s;
        }
        return b + " " + s + " " + (int) c + " " + i1 + " " + i2 + " " + i3 + " " + l3 + " " + Float.toHexString(f)
                + " " + Double.toHexString(d1) + " " + d2 + " " + untouched + " " + nothing + " "
                + Arrays.hashCode(array);
    }

    static synchronized String locked(int n) {
        Object local = new Object();
        long sum = 0;
        try {
            synchronized (OUTER) {
                synchronized (local) {
                    for (int i = n;; i--) {
                        sum += n / i;
                        if (i == 5) {
                            local.notify();
                        }
                    }
                }
            }
        } catch (ArithmeticException e) {
            return sum + " " + Thread.holdsLock(local) + " " + Thread.holdsLock(OUTER) + " "
                    + Thread.holdsLock(OsrSafepoints.class);
        }
    }

    static long nested() {
        long sum = 0;
        Object phase = 1;
    outer:
        for (int i = 0; i < 100; i++) {
            for (int j = 0; j < 300; j++) {
                for (int k = 0; k < 200; k++) {
                    if (k > j) {
                        continue;
                    }
                    if (i == 97 && j == 150) {
                        break outer;
                    }
                    if (i % 10 == 9 && j == 250) {
                        continue outer;
                    }
                    sum += phase instanceof Integer x ? x + k
                            : phase instanceof Long y ? y * j
                                                      : phase.toString().length();
                }
            }
            if (i == 50) {
                phase = 3L;
            } else if (i == 80) {
                phase = "text";
            }
        }
        return sum;
    }

    static long onOperandStack(long a, int n) {
        return a * 3 + Long.sum(a, switch (n & 1) {
            default -> {
                long s = 0;
                for (int i = 0; i < n; i++) {
                    s += i ^ s >> 3;
                }
                yield s;
            }
        });
    }

    static class Table {
        static int sum;
        static final int[] SQUARES = new int[1024];
        static {
            for (int i = 0; i < 3_000_000; i++) {
                sum += SQUARES[i & 1023] += i;
            }
        }
    }

    /** No calls and no allocation; it walks arrays that another thread's collections keep moving. */
    static long walk(int[][] rows, int rounds) {
        long sum = 0;
        for (int r = 0; r < rounds; r++) {
            for (int[] row : rows) {
                for (int i = 1; i < row.length; i++) {
                    sum += row[i] += row[i - 1] ^ r;
                }
            }
        }
        return sum;
    }

    /** Would take centuries; the VM must be able to stop it for a collection. */
    static long endless() {
        long x = 1;
        for (long i = 0; i < 1L << 50; i++) {
            for (int j = 0; j < 1000; j++) {
                for (int k = 0; k < 1000; k++) {
                    x = x * 31 + (j ^ k);
                }
            }
        }
        return x;
    }

    public static void main(String[] args) throws Exception {
        System.out.println("many locals: " + manyLocals(3_000_000));
        System.out.println("monitors held: " + locked(3_000_000));
        System.out.println("nested, changing types: " + nested());
        System.out.println("values on the operand stack: " + onOperandStack(11, 3_000_000));
        System.out.println("in a class initialiser: " + Table.sum);
        Thread collector = new Thread(() -> {
            for (int i = 1; !stop; i++) {
                garbage = new byte[20_000];
                if (i % 20_000 == 0) {
                    System.gc();
                }
            }
        });
        collector.start();
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            sum = sum * 3 + walk(new int[20][500], 30);
        }
        stop = true;
        collector.join();
        System.out.println("arrays moved under a loop: " + sum);
        Thread spinner = new Thread(OsrSafepoints::endless);
        spinner.setDaemon(true);
        spinner.start();
        while (Arrays.stream(spinner.getStackTrace()).noneMatch(e -> e.getMethodName().equals("endless"))) {
            Thread.sleep(1);
        }
        for (int i = 0; i < 3; i++) {
            Thread.sleep(100);
            System.gc();
            System.out.println("counted loop stopped in: " + spinner.getStackTrace()[0].getMethodName());
        }
    }
}

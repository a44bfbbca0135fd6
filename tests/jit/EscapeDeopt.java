/*
 * @test
 * @summary Objects that do not escape on the hot path keep their values, identity, locks and checks when a rare
 *     path finally needs them
 * @library /lib
 * @build EscapeDeopt
 * @run driver support.Transcript EscapeDeopt
 */

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

public class EscapeDeopt {
    static final class Box {
        int i;
        long l;
        double d;
        float f;
        byte b;
        char c;
        Box other;
        int[] array;
    }

    static final class Failure extends RuntimeException {
        final Box box;

        Failure(Box box) {
            super(null, null, false, false);
            this.box = box;
        }
    }

    static Object escaped;
    static int effects;

    static long fields(int n, boolean rare) {
        Box x = new Box();
        x.i = n;
        x.l = (long) n << 33;
        x.d = n / 8.0;
        x.f = -n;
        x.b = (byte) (n + 200);
        x.c = (char) -n;
        if (rare) {
            escaped = x;
            System.gc();
            ((Box) escaped).i++;
        }
        return x.i + x.l + (long) (x.d * 8) + (long) x.f + x.b + x.c;
    }

    static long cycle(int n, boolean rare) {
        Box x = new Box();
        Box y = new Box();
        x.other = y;
        y.other = x;
        x.array = y.array = new int[] {n, 2, 3};
        if (rare) {
            escaped = y;
            ((Box) escaped).other.array[1] = 1000;
        }
        return y.array[1] + x.other.other.array[0] + (x.other == escaped ? 1_000_000 : 0);
    }

    static long locks(int n, boolean rare) {
        Box x = new Box();
        Box y = new Box();
        synchronized (x) {
            synchronized (y) {
                synchronized (x) {
                    x.i = n;
                    if (rare) {
                        y.notify();
                        y.i = (Thread.holdsLock(x) ? 10 : 0) + (Thread.holdsLock(y) ? 20 : 0);
                        escaped = x;
                    }
                }
            }
        }
        return x.i + y.i + (rare && Thread.holdsLock(escaped) ? -1_000_000 : 0);
    }

    static long merged(int n, boolean rare) {
        Box x = new Box();
        Box y = new Box();
        Box either = (n & 1) == 0 ? x : y;
        either.i = n;
        if (rare) {
            escaped = either;
        }
        x.i += 3;
        return either.i * 7L + y.i + (escaped == x ? 1_000_000 : 0);
    }

    static long carried(int n, boolean rare) {
        int[] previous = {n, 1};
        for (int k = 0; k < 4; k++) {
            int[] current = new int[2];
            current[0] = previous[1];
            current[1] += previous[0] + previous[1];
            if (rare && k == 2) {
                escaped = previous;
            }
            previous = current;
        }
        return previous[1] + (rare ? 1000L * ((int[]) escaped)[1] : 0);
    }

    static long storeCheck(int n, boolean rare) {
        Object[] local = new Number[2];
        local[0] = n;
        try {
            local[1] = rare ? "text" : (Object) 2L;
        } catch (ArrayStoreException e) {
            return local[1] == null ? -(int) local[0] : 0;
        }
        return (int) local[0] + (long) local[1];
    }

    static long storeAlwaysFails(int n, boolean rare) {
        if (n % 64 > 1 && !rare) {
            return n;
        }
        Object[] local = new Runnable[1];
        try {
            local[0] = new Box();
            return -1;
        } catch (ArrayStoreException e) {
            return 2L * n;
        }
    }

    static long bounds(int n, boolean rare) {
        long[] local = {n, n + 1};
        try {
            local[0] = 5;
            local[rare ? 2 : 1] = 6;
            local[0] = 7;
        } catch (ArrayIndexOutOfBoundsException e) {
            effects++;
        }
        return local[0] * 100_000 + local[1];
    }

    static long size(int n, boolean rare) {
        try {
            int[] unused = new int[rare ? -1 : 2];
            return n;
        } catch (NegativeArraySizeException e) {
            return -n;
        }
    }

    static void fail(Box x, boolean rare) {
        x.i++;
        if (rare) {
            throw new Failure(x);
        }
        x.i += 10;
    }

    static long thrown(int n, boolean rare) {
        Box x = new Box();
        x.i = n;
        try {
            fail(x, rare);
        } catch (Failure e) {
            e.box.i *= 2;
        }
        return x.i;
    }

    static long boxes(int n, boolean rare) {
        Integer small = n & 63;
        Long large = n + 1000L;
        if (rare) {
            return (small == Integer.valueOf(n & 63) ? 1 : 0) + 10 * large;
        }
        return small + large;
    }

    static long once(int n, boolean rare) {
        Box x = new Box();
        x.i = effects++;
        int k = effects++ - x.i + (rare ? effects++ - x.i : 0);
        return k + n;
    }

    static long library(int n, boolean rare) {
        long sum = 0;
        List<Integer> list = Arrays.asList(n, 2, 3);
        for (int v : list) {
            if (rare && v == 2) {
                list.set(2, 500);
            }
            sum += v;
        }
        StringBuilder text = new StringBuilder().append(n & 7).append('x');
        if (rare) {
            escaped = text;
        }
        return sum + text.append(1).toString().hashCode();
    }

    interface Kernel {
        long run(int n, boolean rare);
    }

    static void test(String label, Kernel k) {
        effects = 0;
        long sum = 0;
        List<Long> rare = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            escaped = null;
            for (int n = 0; n < 400_000; n++) {
                sum += k.run(n & 1023, false);
            }
            rare.add(k.run(70 + round, true));
        }
        System.out.println(label + ": hot " + sum + ", rare " + rare + ", effects " + effects);
    }

    public static void main(String[] args) {
        test("fields", EscapeDeopt::fields);
        test("cycle", EscapeDeopt::cycle);
        test("locks", EscapeDeopt::locks);
        test("merged", EscapeDeopt::merged);
        test("carried round a loop", EscapeDeopt::carried);
        test("store check", EscapeDeopt::storeCheck);
        test("store that always fails", EscapeDeopt::storeAlwaysFails);
        test("bounds", EscapeDeopt::bounds);
        test("negative size", EscapeDeopt::size);
        test("thrown", EscapeDeopt::thrown);
        test("boxes", EscapeDeopt::boxes);
        test("effects happen once", EscapeDeopt::once);
        test("iterator and builder", EscapeDeopt::library);
    }
}

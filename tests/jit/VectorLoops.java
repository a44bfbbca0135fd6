/*
 * @test
 * @summary Loops that can be vectorised, over arrays of every type, with odd bounds and with arrays that are the same
 * @library /lib
 * @build VectorLoops
 * @run driver support.Transcript -Xbatch VectorLoops
 */

/*
 * @test id=sse2
 * @summary The same on a processor with nothing beyond SSE2
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @build VectorLoops
 * @run driver support.Transcript -Xbatch -XX:-UseCPUFeatures VectorLoops
 */

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;

public class VectorLoops {
    static final Random random = new Random(1);
    static long hash;

    static void note(long... values) {
        hash = hash * 1_000_003 + Arrays.hashCode(values);
    }

    static void bytes(byte[] a, byte[] b, int from, int to, int k) {
        for (int i = from; i < to; i++) {
            a[i] = (byte) (a[i] + b[i] ^ k);
        }
        for (int i = from; i < to - 1; i++) {
            a[i] = (byte) (b[i + 1] - a[i]);
        }
        note(Arrays.hashCode(a));
        for (int i = from; i < to; i++) {
            b[i] = (byte) (b[i] >> 1);
        }
        int unsigned = 0;
        for (int i = from; i < to; i++) {
            unsigned += b[i] & 0xff;
        }
        int products = 7;
        for (int i = from; i <= to - 1; i++) {
            products -= a[i] * b[i];
        }
        for (int i = from; i < to - 1; i++) {
            a[i + 1] = (byte) (b[i] | 3);
        }
        note(unsigned, products, Arrays.hashCode(a));
    }

    static void chars(char[] a, char[] b, short[] c, int from, int to, int k) {
        for (int i = from; i < to; i++) {
            a[i] = (char) (b[i] * k + (c[i] << 3));
        }
        for (int i = from; i < to; i++) {
            c[i] = (short) (a[i] << 17 | b[i]);
        }
        int greatest = 0;
        for (int i = from; i < to; i++) {
            greatest = Math.max(greatest, a[i] - c[i]);
        }
        int least = k;
        for (int i = from; i < to; i++) {
            least = Math.min(least, c[i]);
        }
        note(greatest, least, Arrays.hashCode(a), Arrays.hashCode(c));
    }

    static void longs(long[] a, long[] b, int[] c, int from, int to, long k, int offset) {
        for (int i = from; i < to; i++) {
            a[i] = (b[i] >>> 7) + k - c[i];
        }
        for (int i = from; i < to - offset; i++) {
            a[i] = b[i + offset] ^ a[i] << 9;
        }
        long parity = k;
        for (int i = from; i < to; i++) {
            parity ^= a[i] + c[i];
        }
        long common = -1;
        for (int i = from; i < to; i++) {
            common &= a[i] | k;
        }
        for (int i = from; i < to; i++) {
            c[i] = c[i] * 31 >> 2;
        }
        note(parity, common, Arrays.hashCode(a), Arrays.hashCode(c));
    }

    static void reals(double[] a, double[] b, float[] f, int[] c, int from, int to, double k) {
        for (int i = from; i < to; i++) {
            a[i] = Math.sqrt(a[i] * a[i] + b[i] * b[i]) / k - 0.5;
        }
        for (int i = from; i < to; i++) {
            f[i] = c[i] * (float) k + f[i] / 3;
        }
        double sum = 0;
        for (int i = from; i < to; i++) {
            sum += a[i];
        }
        Arrays.fill(b, from, (from + to) / 2, k);
        note(Double.doubleToLongBits(sum), Arrays.hashCode(a), Arrays.hashCode(b), Arrays.hashCode(f));
    }

    static void downwards(int[] a, int[] b, double[] d, int from, int to, int count) {
        for (int i = to - 1; i > from; i--) {
            a[i] = b[i] << count | b[i - 1] >>> -count;
        }
        for (int i = to - 2; i >= from; i--) {
            a[i] = Math.abs(b[i + 1]) >> count ^ -a[i];
        }
        for (int i = to - 1; i >= from; i--) {
            d[i] = -Math.abs(d[i] - 0.5);
        }
        long products = 0;
        for (int i = to - 1; i >= from; i--) {
            products += (long) a[i] * b[i];
        }
        note(products, Arrays.hashCode(a), Arrays.hashCode(d));
    }

    /** Long runs are scanned with wider vectors than short ones. */
    static void scans(int length, int place) {
        byte[] text = new byte[length];
        byte[] other = text.clone();
        other[place] = (byte) (random.nextInt(3) - 1);
        note(Arrays.mismatch(text, other), new String(other, StandardCharsets.US_ASCII).hashCode());
    }

    static <T> T orAgain(T fresh, T used) {
        return random.nextBoolean() ? fresh : used;
    }

    static void round(int length, int from, int to) {
        long[] longs = random.longs(length).toArray();
        double[] doubles = random.doubles(length).toArray();
        int[] ints = random.ints(length).toArray();
        byte[] bytes = new byte[length];
        char[] chars = new char[length];
        short[] shorts = new short[length];
        float[] floats = new float[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) longs[i];
            chars[i] = (char) (longs[i] >> 8);
            shorts[i] = (short) (longs[i] >> 24);
            floats[i] = longs[i] >> 50;
        }
        bytes(orAgain(new byte[length], bytes), bytes, from, to, random.nextInt());
        chars(orAgain(new char[length], chars), chars, shorts, from, to, random.nextInt());
        longs(orAgain(new long[length], longs), longs, ints, from, to, random.nextLong(), random.nextInt(3));
        reals(orAgain(new double[length], doubles), doubles, floats, ints, from, to, random.nextDouble());
        downwards(orAgain(new int[length], ints), ints, doubles, from, to, random.nextInt());
        scans(2 * length, random.nextInt(2 * length));
    }

    public static void main(String[] args) {
        for (int round = 1; round <= 20_000; round++) {
            int length = 8 + random.nextInt(200);
            round(length, random.nextInt(5), length - random.nextInt(5));
            if (round % 5000 == 0) {
                System.out.println(Long.toHexString(hash));
            }
        }
    }
}

/*
 * @test
 * @summary Vectorised loops with branches, lanes of several sizes, counters as values and overlapping buffers
 * @library /lib
 * @build VectorBranches
 * @run driver support.Transcript -Xbatch VectorBranches
 */

/*
 * @test id=avx2
 * @summary The same without AVX-512
 * @requires vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @build VectorBranches
 * @run driver support.Transcript -Xbatch -XX:UseAVX=2 VectorBranches
 */

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;

public class VectorBranches {
    static final double[] SPECIAL = {0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, -1e10, 0x1p31, 0x1p63, 2.5};
    static final Random random = new Random(2);
    static final ByteBuffer direct = ByteBuffer.allocateDirect(1 << 20);
    static long hash;

    static void note(long... values) {
        hash = hash * 1_000_003 + Arrays.hashCode(values);
    }

    static void choices(int[] a, int[] b, byte[] c, int from, int to, int k) {
        for (int i = from; i < to; i++) {
            a[i] = b[i] > k ? b[i] - k : a[i] ^ i;
        }
        for (int i = from; i < to; i++) {
            if (c[i] < 0 && a[i] > 0 || b[i] % 2 == 0) {
                c[i] = (byte) (a[i] >> 9);
            }
        }
        for (int i = 0; i < to; i++) {
            if (c[i] < 0 && a[i] > 0 || b[i] < k) {
                b[i] = a[i] + c[i];
            }
        }
        for (int i = to - 1; i >= from; i--) {
            if (c[i] >= 'a' && c[i] <= 'z') {
                c[i] -= 32;
            }
        }
        note(Arrays.hashCode(a), Arrays.hashCode(b), Arrays.hashCode(c));
    }

    static void totals(int[] a, short[] b, long[] c, int from, int to, int k) {
        int count = 0;
        long sum = k;
        int product = 1;
        for (int i = from; i < to; i++) {
            if (a[i] < k) {
                count++;
                sum -= b[i];
            } else if (b[i] > 0) {
                sum += c[i];
            }
            product *= a[i] | 1;
        }
        long greatest = Long.MIN_VALUE;
        for (int i = from; i < to; i++) {
            if (c[i] > greatest) {
                greatest = c[i];
            }
        }
        int running = 0;
        for (int i = from; i < to; i++) {
            running += b[i];
            a[i] = running;
        }
        int last = -1;
        for (int i = from; i < to; i++) {
            if (b[i] > k) {
                last = i;
            }
        }
        note(count, sum, product, greatest, last, Arrays.hashCode(a));
    }

    static void narrow(byte[] a, short[] b, char[] c, int from, int to) {
        for (int i = from; i < to; i++) {
            a[i] = (byte) ((a[i] & 0xff) >> 3 ^ a[i] >> 2 ^ a[i] >>> 5 ^ a[i] >>> 27);
        }
        for (int i = from; i < to; i++) {
            b[i] = (short) ((b[i] >> 2) * 3 + (c[i] >>> 9) + Math.min(b[i], c[i]) + Math.abs(a[i]));
        }
        for (int i = from; i < to; i++) {
            a[i] = (byte) (a[i] * b[i] + c[i] >> 4);
        }
        for (int i = from, j = 1000; i < to; i++, j -= 7) {
            c[i] = (char) (j * i + (a[i] == -1 ? 1 : 0));
        }
        note(Arrays.hashCode(a), Arrays.hashCode(b), Arrays.hashCode(c));
    }

    static void bits(int[] a, long[] b, int from, int to, int k) {
        for (int i = from; i < to; i++) {
            a[i] = Integer.rotateLeft(a[i], k) + Integer.bitCount(a[i]) + Long.numberOfLeadingZeros(b[i]);
        }
        for (int i = from; i < to; i++) {
            b[i] = Long.rotateRight(b[i], a[i]) * 0x9E3779B97F4A7C15L >> a[i] ^ Integer.toUnsignedLong(a[i]);
        }
        for (int i = from; i < to; i++) {
            a[i] = Integer.reverseBytes(a[i]) >>> Long.numberOfTrailingZeros(b[i]) ^ (int) (Math.abs(b[i]) >> 40);
        }
        note(Arrays.hashCode(a), Arrays.hashCode(b));
    }

    static void reals(double[] d, float[] f, int[] a, long[] b, int from, int to) {
        double least = 1;
        float greatest = -1;
        for (int i = from; i < to; i++) {
            least = Math.min(least, d[i]);
            greatest = Math.max(greatest, f[i]);
        }
        for (int i = from; i < to; i++) {
            a[i] = (int) d[i] + (int) f[i] + (byte) f[i];
        }
        for (int i = from; i < to; i++) {
            b[i] = (long) d[i] ^ (long) f[i] + Double.doubleToLongBits(d[i]);
        }
        for (int i = from; i < to; i++) {
            f[i] = Math.max(-0.0f, Math.min(f[i], (float) d[i])) + (f[i] < 1 ? a[i] : b[i]);
        }
        for (int i = from; i < to; i++) {
            d[i] = !(d[i] >= 0) ? Math.floor(d[i]) : Math.rint(d[i]) + Math.ceil(f[i]);
        }
        note(Double.hashCode(least), Float.hashCode(greatest), Arrays.hashCode(a), Arrays.hashCode(b));
        note(Arrays.hashCode(d), Arrays.hashCode(f));
    }

    /** The buffers are views of the same bytes, at any distance. */
    static void overlapping(ByteBuffer a, ByteBuffer b, int length) {
        for (int offset = 0; offset < length - 3; offset += 4) {
            a.putInt(offset, b.getInt(offset) * 3 + 1);
        }
        for (int i = length / 8 - 1; i >= 0; i--) {
            a.putLong(8 * i, b.getLong(8 * i) >>> 1);
        }
        for (int i = 0; i < length / 2; i++) {
            a.putShort(2 * i, (short) (b.get(i) * 5));
        }
        note(a.hashCode());
    }

    /** The addresses do not fit into an int. */
    static void offHeap(ByteBuffer a, ByteBuffer b, int count) {
        for (int i = 0; i < count; i++) {
            a.putInt(4 * i, b.getInt(4 * i) ^ i);
        }
        note(a.hashCode());
    }

    static double real() {
        return random.nextInt(40) == 0 ? SPECIAL[random.nextInt(SPECIAL.length)] : random.nextGaussian() * 300;
    }

    static void round(int length, int from, int to) {
        long[] longs = random.longs(length).toArray();
        int[] ints = random.ints(length).toArray();
        byte[] bytes = new byte[length];
        char[] chars = new char[length];
        short[] shorts = new short[length];
        float[] floats = new float[length];
        double[] doubles = new double[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) longs[i];
            chars[i] = (char) (longs[i] >> 8);
            shorts[i] = (short) (longs[i] >> 24);
            floats[i] = (float) real();
            doubles[i] = real();
        }
        choices(random.nextBoolean() ? ints : ints.clone(), ints, bytes, from, to, random.nextInt());
        totals(ints.clone(), shorts, longs, from, to, random.nextInt() >> random.nextInt(32));
        narrow(bytes, shorts, chars, from, to);
        bits(ints, longs, from, to, random.nextInt());
        reals(doubles, floats, ints, longs, from, to);
        ByteBuffer whole = ByteBuffer.wrap(Arrays.copyOf(bytes, length + 100));
        overlapping(view(whole, length), view(whole, length), length);
        direct.put(0, bytes);
        offHeap(view(direct, length), view(direct, length), length / 4);
    }

    static ByteBuffer view(ByteBuffer whole, int length) {
        return whole.slice(random.nextInt(100), length).order(ByteOrder.nativeOrder());
    }

    public static void main(String[] args) {
        for (int round = 1; round <= 8000; round++) {
            int length = 8 + random.nextInt(round % 50 == 0 ? 4000 : 150);
            round(length, random.nextInt(5), length - random.nextInt(5));
            if (round % 2000 == 0) {
                System.out.println(Long.toHexString(hash));
            }
        }
    }
}

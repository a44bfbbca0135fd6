/*
 * @test
 * @summary Intrinsics that only the newer JDKs mark, alone and in loops, beside other ways to the same results
 * @requires jdk.version.major >= 21
 * @library /lib
 * @run main/othervm -Xbatch NewerArithmetic
 */

import java.math.BigInteger;
import java.util.Random;
import support.Check;

public class NewerArithmetic {
    static final int COUNT = 100;

    static long reversed(long number) {
        long result = 0;
        for (int bit = 0; bit < Long.SIZE; bit++) {
            result = result << 1 | number >>> bit & 1;
        }
        return result;
    }

    static BigInteger unsigned(long number) {
        return BigInteger.valueOf(number).mod(BigInteger.ONE.shiftLeft(Long.SIZE));
    }

    static void checkOne(long a, long b) {
        Check.equal(reversed(a), Long.reverse(a));
        Check.equal((int) (reversed(a) >> Integer.SIZE), Integer.reverse((int) a));
        long high = unsigned(a).multiply(unsigned(b)).shiftRight(Long.SIZE).longValue();
        Check.equal(high, Math.unsignedMultiplyHigh(a, b));
        double real = Double.longBitsToDouble(a);
        double root = StrictMath.cbrt(real);
        Check.equal(false, Math.abs(Math.cbrt(real) - root) > Math.ulp(root));
        Check.equal((double) (short) b, Math.cbrt(Math.pow((short) b, 3)));
    }

    static void reverseAll(long[] numbers, long[] longs, int[] ints) {
        for (int index = 0; index < numbers.length; index++) {
            longs[index] = Long.reverse(numbers[index]);
            ints[index] = Integer.reverse((int) numbers[index]);
        }
    }

    static void roundAll(float[] floats, long[] longs, int[] ints) {
        for (int index = 0; index < floats.length; index++) {
            longs[index] = Math.round((double) floats[index]);
            ints[index] = Math.round(floats[index]);
        }
    }

    static void checkRounding(Random random, long[] longs, int[] ints) {
        float[] edges = {0.49999997f, -0.5f, -0.50000006f, 2.5f, -1e-30f, 8388609f, 3e9f, -1e19f, Float.NaN, 1 / 0f};
        float[] floats = new float[COUNT];
        for (int index = 0; index < COUNT; index++) {
            floats[index] = random.nextBoolean() ? edges[random.nextInt(edges.length)] : random.nextFloat(-9, 9);
        }
        roundAll(floats, longs, ints);
        for (int index = 0; index < COUNT; index++) {
            double expected = StrictMath.floor(floats[index] + 0.5);
            Check.equal((long) expected, longs[index]);
            Check.equal((int) expected, ints[index]);
        }
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long[] longs = new long[COUNT];
        int[] ints = new int[COUNT];
        for (int round = 0; round < 500; round++) {
            checkRounding(random, longs, ints);
            long[] numbers = random.longs(COUNT).toArray();
            reverseAll(numbers, longs, ints);
            for (int index = 0; index < COUNT; index++) {
                Check.equal(reversed(numbers[index]), longs[index]);
                Check.equal((int) (longs[index] >> Integer.SIZE), ints[index]);
                checkOne(numbers[index] >> index % 3 * 20, random.nextLong());
            }
        }
    }
}

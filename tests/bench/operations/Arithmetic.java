import java.math.BigInteger;
import java.util.Random;

/** Scalar methods of {@code Math} and of the boxes, and big numbers. */
public class Arithmetic {

    private static final int COUNT = 1000;
    private static int[] ints = new Random(1).ints(COUNT + 1).toArray();
    private static long[] longs = new Random(2).longs(COUNT + 1).toArray();
    private static double[] doubles = new Random(3).doubles(COUNT + 1, -1000, 1000).toArray();
    private static BigInteger small = new BigInteger(128, new Random(4));
    private static BigInteger large = new BigInteger(2048, new Random(5)).setBit(0);

    public static void main(String[] args) throws Exception {
        Operations.time(Arithmetic.class, args);
    }

    static long compareUnsigned() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Integer.compareUnsigned(ints[i], ints[i + 1]) + Long.compareUnsigned(longs[i], longs[i + 1]);
        }
        return sum;
    }

    static long remainderUnsignedInts() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Integer.remainderUnsigned(ints[i], ints[i + 1] >>> 12 | 1);
        }
        return sum;
    }

    static long remainderUnsignedLongs() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Long.remainderUnsigned(longs[i], longs[i + 1] >>> 12 | 1);
        }
        return sum;
    }

    static long reverseBits() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Integer.reverse(ints[i]) ^ Long.reverse(longs[i]);
        }
        return sum;
    }

    static long countZeros() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Long.numberOfLeadingZeros(longs[i]) + Integer.numberOfTrailingZeros(ints[i]);
        }
        return sum;
    }

    static long exactSteps() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Math.incrementExact(ints[i]) + Math.decrementExact(longs[i]) + Math.negateExact(ints[i + 1]);
        }
        return sum;
    }

    static long multiplyHigh() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Math.multiplyHigh(longs[i], longs[i + 1]);
        }
        return sum;
    }

    static long signum() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Double.doubleToRawLongBits(Math.signum(doubles[i]));
        }
        return sum;
    }

    static long copySign() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Double.doubleToRawLongBits(Math.copySign(doubles[i], doubles[i + 1]));
        }
        return sum;
    }

    static long round() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Math.round(doubles[i]) + Math.round((float) doubles[i + 1]);
        }
        return sum;
    }

    static long roundFloats() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Math.round((float) doubles[i]);
        }
        return sum;
    }

    static long floorCeilRint() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += (long) (Math.floor(doubles[i]) + Math.ceil(doubles[i + 1]) + Math.rint(doubles[i]));
        }
        return sum;
    }

    static long classify() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Double.isFinite(doubles[i]) && !Float.isInfinite((float) doubles[i + 1]) ? 1 : 0;
        }
        return sum;
    }

    static long canonicalBits() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Double.doubleToLongBits(doubles[i]) + Float.floatToIntBits((float) doubles[i]);
        }
        return sum;
    }

    static long log10() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += (long) (1000 * Math.log10(Math.abs(doubles[i])));
        }
        return sum;
    }

    static long cbrt() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += (long) (1000 * Math.cbrt(doubles[i]));
        }
        return sum;
    }

    static long tanh() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += (long) (1000 * Math.tanh(doubles[i] / 500));
        }
        return sum;
    }

    static long hypot() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += (long) Math.hypot(doubles[i], doubles[i + 1]);
        }
        return sum;
    }

    static long strictFunctions() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += (long) (1000 * StrictMath.sin(doubles[i]) + StrictMath.exp(doubles[i] / 100));
        }
        return sum;
    }

    static long printInts() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Integer.toString(ints[i]).hashCode();
        }
        return sum;
    }

    static long printAndParseLongs() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Long.parseLong(Long.toString(longs[i]));
        }
        return sum;
    }

    static long multiplySmallBigs() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += small.multiply(BigInteger.valueOf(longs[i])).intValue();
        }
        return sum;
    }

    static long shiftSmallBigs() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += small.shiftLeft(i & 63).shiftRight(7).intValue();
        }
        return sum;
    }

    static long squareLargeBig() {
        return large.multiply(large).intValue();
    }

    static long modPow() {
        return small.modPow(small, large).intValue();
    }
}

import java.util.Random;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/** The Vector API beyond plain arithmetic. */
public class Lanes {

    private static final int COUNT = 1024;
    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;
    private static final VectorShuffle<Byte> REVERSED = VectorShuffle.fromOp(BYTES, lane -> BYTES.length() - 1 - lane);
    private static byte[] bytes = Inputs.bytes(COUNT);
    private static int[] ints = new Random(1).ints(COUNT, 0, COUNT).toArray();
    private static long[] longs = new Random(2).longs(COUNT).toArray();
    private static double[] doubles = new Random(3).doubles(COUNT).toArray();
    private static byte[] byteResults = new byte[COUNT];
    private static short[] shortResults = new short[COUNT];
    private static int[] intResults = new int[COUNT];
    private static long[] longResults = new long[COUNT];
    private static float[] floatResults = new float[COUNT];
    private static double[] doubleResults = new double[COUNT];

    public static void main(String[] args) throws Exception {
        Operations.time(Lanes.class, args);
    }

    static long sumEachVector() {
        long sum = 0;
        for (int i = 0; i < COUNT / INTS.length(); i++) {
            sum += IntVector.fromArray(INTS, ints, i * INTS.length()).reduceLanes(VectorOperators.ADD);
        }
        return sum;
    }

    static long findBytes() {
        long sum = 0;
        for (int i = 0; i < COUNT / BYTES.length(); i++) {
            sum += ByteVector.fromArray(BYTES, bytes, i * BYTES.length()).lt((byte) -120).anyTrue() ? 1 : 0;
        }
        return sum;
    }

    static long gather() {
        for (int i = 0; i < COUNT; i += INTS.length()) {
            IntVector.fromArray(INTS, ints, 0, ints, i).intoArray(intResults, i);
        }
        return intResults[100];
    }

    static long scatter() {
        for (int i = 0; i < COUNT; i += INTS.length()) {
            IntVector.fromArray(INTS, ints, i).intoArray(intResults, 0, ints, i);
        }
        return intResults[ints[100]];
    }

    static long reverseBytes() {
        for (int i = 0; i < COUNT; i += BYTES.length()) {
            ByteVector.fromArray(BYTES, bytes, i).rearrange(REVERSED).intoArray(byteResults, i);
        }
        return byteResults[100];
    }

    static long multiplyBytes() {
        for (int i = 0; i < COUNT; i += BYTES.length()) {
            ByteVector lanes = ByteVector.fromArray(BYTES, bytes, i);
            lanes.mul(lanes).lanewise(VectorOperators.LSHR, 2).intoArray(byteResults, i);
        }
        return byteResults[100];
    }

    static long widenBytes() {
        for (int i = 0; i < COUNT; i += BYTES.length()) {
            ByteVector lanes = ByteVector.fromArray(BYTES, bytes, i);
            ((ShortVector) lanes.castShape(SHORTS, 0)).intoArray(shortResults, i);
            ((ShortVector) lanes.castShape(SHORTS, 1)).intoArray(shortResults, i + SHORTS.length());
        }
        return shortResults[100];
    }

    static long intsToFloats() {
        for (int i = 0; i < COUNT; i += INTS.length()) {
            ((FloatVector) IntVector.fromArray(INTS, ints, i).castShape(FLOATS, 0)).sqrt().intoArray(floatResults, i);
        }
        return (long) floatResults[100];
    }

    static long maskedTails() {
        for (int i = 0; i < COUNT; i += INTS.length()) {
            VectorMask<Integer> inRange = INTS.indexInRange(i, COUNT - 3);
            IntVector.fromArray(INTS, ints, i, inRange).add(1).intoArray(intResults, i, inRange);
        }
        return intResults[100];
    }

    static long compress() {
        for (int i = 0; i < COUNT; i += INTS.length()) {
            IntVector lanes = IntVector.fromArray(INTS, ints, i);
            lanes.compress(lanes.lt(COUNT / 2)).intoArray(intResults, i);
        }
        return intResults[0];
    }

    static long countBits() {
        for (int i = 0; i < COUNT; i += LONGS.length()) {
            LongVector.fromArray(LONGS, longs, i).lanewise(VectorOperators.BIT_COUNT).intoArray(longResults, i);
        }
        return longResults[100];
    }

    static long exp() {
        for (int i = 0; i < COUNT; i += DOUBLES.length()) {
            DoubleVector.fromArray(DOUBLES, doubles, i).lanewise(VectorOperators.EXP).intoArray(doubleResults, i);
        }
        return (long) (1000 * doubleResults[100]);
    }

    static long tanh() {
        for (int i = 0; i < COUNT; i += DOUBLES.length()) {
            DoubleVector.fromArray(DOUBLES, doubles, i).lanewise(VectorOperators.TANH).intoArray(doubleResults, i);
        }
        return (long) (1000 * doubleResults[100]);
    }
}

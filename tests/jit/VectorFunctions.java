/*
 * @test
 * @summary The Vector API's transcendental functions are as accurate as it says, with other vectors live across them
 * @requires vm.compMode != "Xint" & vm.compMode != "Xcomp" & vm.opt.StressGC == null
 * @modules jdk.incubator.vector
 * @run main/othervm -Xbatch VectorFunctions
 * @run main/othervm -Xbatch -XX:UseAVX=2 VectorFunctions
 */

import java.util.Random;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

public class VectorFunctions {
    static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;
    static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_64;

    static double[][] ofDoubles(double[] numbers) {
        DoubleVector x = DoubleVector.fromArray(DOUBLES, numbers, 0);
        DoubleVector y = DoubleVector.fromArray(DOUBLES, numbers, 1);
        DoubleVector exp = x.lanewise(VectorOperators.EXP);
        DoubleVector tanh = y.lanewise(VectorOperators.TANH);
        return new double[][] {
            exp.toArray(), tanh.toArray(), y.lanewise(VectorOperators.ATAN2, x).toArray(), x.pow(y).toArray()
        };
    }

    static float[] ofFloats(float[] numbers) {
        return FloatVector.fromArray(FLOATS, numbers, 0).lanewise(VectorOperators.LOG).toArray();
    }

    static void check(double expected, double actual, double tolerance) {
        if (!(Math.abs(expected - actual) <= tolerance)) {
            throw new AssertionError(actual + " is too far from " + expected);
        }
    }

    /** Both may be an ulp off, and more for some functions. */
    static void check(double expected, double actual) {
        check(expected, actual, 4 * Math.ulp(expected));
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        for (int round = 0; round < 30_000; round++) {
            double[] numbers = random.doubles(DOUBLES.length() + 1, 0.1, 5).toArray();
            double[][] results = ofDoubles(numbers);
            for (int lane = 0; lane < DOUBLES.length(); lane++) {
                double x = numbers[lane];
                double y = numbers[lane + 1];
                check(StrictMath.exp(x), results[0][lane]);
                check(StrictMath.tanh(y), results[1][lane]);
                check(StrictMath.atan2(y, x), results[2][lane]);
                check(StrictMath.pow(x, y), results[3][lane]);
            }
            float number = (float) numbers[0];
            float expected = (float) StrictMath.log(number);
            check(expected, ofFloats(new float[] {1, number})[1], 2 * Math.ulp(expected));
        }
    }
}

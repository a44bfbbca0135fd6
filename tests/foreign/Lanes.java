/*
 * @test
 * @summary The Vector API gives right results
 * @modules jdk.incubator.vector
 * @library /lib
 * @run main/othervm Lanes
 */

import java.util.stream.IntStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;
import support.Check;

public class Lanes {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;

    static long sumOfSquares(int[] numbers) {
        long sum = 0;
        for (int index = 0; index < numbers.length; index += INTS.length()) {
            VectorMask<Integer> inside = INTS.indexInRange(index, numbers.length);
            IntVector lanes = IntVector.fromArray(INTS, numbers, index, inside);
            sum += lanes.mul(lanes).reduceLanes(VectorOperators.ADD);
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] numbers = IntStream.rangeClosed(1, 101).toArray();
        for (int round = 0; round < 200; round++) {
            Check.equal(348_551, sumOfSquares(numbers));
        }
        FloatVector exponents = FloatVector.fromArray(FloatVector.SPECIES_128, new float[] {0, 1, 2, 3}, 0);
        Check.equal(new float[] {1, 2, 4, 8}, exponents.broadcast(2f).pow(exponents).toArray());
    }
}

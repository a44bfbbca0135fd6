/*
 * @test
 * @summary The Vector API gives right results, and prefers the widest vectors
 * @requires vm.opt.UseOptimizer == null
 * @modules jdk.incubator.vector jdk.management
 * @library /lib
 * @run main/othervm -esa Lanes
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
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
        Check.equal(1.0, FloatVector.zero(FloatVector.SPECIES_PREFERRED).lanewise(VectorOperators.EXP).lane(1));

        String size = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .getVMOption("MaxVectorSize")
                .getValue();
        boolean isOptimised = ManagementFactory.getCompilationMXBean() != null;
        if (isOptimised && Integer.parseInt(size) >= 32) {
            Check.equal(Integer.parseInt(size), INTS.vectorByteSize());
        }
    }
}

/*
 * @test
 * @summary A native method pins its virtual thread, and frames move around it, before and after it has a stub
 * @requires jdk.version.major >= 21
 * @library /lib
 * @run main/othervm/native WarmNativeFrames
 */

import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import support.Check;
import support.Virtual;

public class WarmNativeFrames {
    private static final int ROUNDS = 400;

    /** The id of the platform thread that runs it. */
    static native long carrier();

    static native Object call(Supplier<?> supplier);

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Exception {
        System.loadLibrary("WarmNativeFrames");
        Virtual<Integer> first = Virtual.start(WarmNativeFrames::rounds);
        Virtual<Integer> second = Virtual.start(WarmNativeFrames::rounds);
        Check.equal(ROUNDS * 20, (int) first.result());
        Check.equal(ROUNDS * 20, (int) second.result());
    }

    private static int rounds() {
        int sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            sum += below(20, round);
        }
        return sum;
    }

    /** After the yield, most of these frames are still in the heap. */
    private static int below(int depth, int round) {
        int[] one = {1};
        if (depth > 0) {
            return below(depth - 1, round) + one[0];
        }
        Thread.yield();
        long before = carrier();
        Object result = call(() -> {
            LockSupport.parkNanos(1000);
            if (round % 50 == 0) {
                System.gc();
            }
            Check.equal(before, carrier());
            return one;
        });
        Check.that(result == one, "the result follows its object");
        return 0;
    }
}

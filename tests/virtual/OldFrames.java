/*
 * @test
 * @summary Frames that have not run since a yield are there for returns, exceptions, stack traces and collections
 * @requires jdk.version.major >= 21
 * @library /lib
 * @run main/othervm -Xmx64m OldFrames
 * @run main/othervm -Xmx64m -Xbatch -XX:CompileThresholdScaling=0.02 OldFrames
 */

import java.util.Arrays;
import java.util.Random;
import support.Check;
import support.Virtual;

/** Wanders up and down a stack, and does something else at each step. */
public class OldFrames {
    private static final int STEPS = 20_000;
    private static final int DEEPEST = 60;

    private static final class Retreat extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final int depth;

        Retreat(int depth) {
            super(null, null, false, false);
            this.depth = depth;
        }
    }

    private final Random random;
    private int steps;

    private OldFrames(int seed) {
        random = new Random(seed);
    }

    public static void main(String[] args) throws Exception {
        Virtual<Integer> other = Virtual.start(() -> new OldFrames(1).run());
        Virtual<Integer> another = Virtual.start(() -> new OldFrames(2).run());
        Check.equal(STEPS, (int) other.result());
        Check.equal(STEPS, (int) another.result());
    }

    private int run() {
        while (steps < STEPS) {
            wander(1, new int[] {1});
        }
        return steps;
    }

    private String wander(int depth, int[] token) {
        double half = depth / 2.0;
        while (steps < STEPS) {
            steps++;
            int choice = random.nextInt(1000);
            if (choice < 400) {
                Thread.yield();
            } else if (choice < 740 && depth < DEEPEST) {
                descend(depth, choice % 5 == 0 ? token : null);
            } else if (choice < 970) {
                break;
            } else if (choice < 985) {
                Check.equal(depth, countOwnFrames());
            } else if (choice < 999 && depth > 1) {
                throw new Retreat(1 + random.nextInt(depth - 1));
            } else if (steps % 4 == 0) {
                System.gc();
            }
            Check.equal(depth, token[0]);
        }
        return "left " + half;
    }

    private void descend(int depth, Object monitor) {
        try {
            if (monitor == null) {
                Check.equal("left " + (depth + 1) / 2.0, wander(depth + 1, new int[] {depth + 1}));
                return;
            }
            synchronized (monitor) {
                descend(depth, null);
                Check.that(Thread.holdsLock(monitor), "an old frame keeps its monitor");
            }
        } catch (Retreat retreat) {
            if (retreat.depth < depth) {
                throw retreat;
            }
        }
        Check.that(monitor == null || !Thread.holdsLock(monitor), "the monitor has been left");
    }

    private static int countOwnFrames() {
        StackTraceElement[] trace = new Throwable().getStackTrace();
        return (int) Arrays.stream(trace).filter(element -> element.getMethodName().equals("wander")).count();
    }
}

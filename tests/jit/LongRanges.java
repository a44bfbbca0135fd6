/*
 * @test
 * @summary Checks of long indices and of alignment, moved before a loop, fail at the iteration where they should
 * @library /lib
 * @build LongRanges
 * @run driver support.Transcript -Xbatch LongRanges
 */

import java.lang.invoke.MethodHandles;
import java.util.Objects;
import java.util.function.Function;

public class LongRanges {
    /** The first counter, the offset and the length. */
    static final long[][] CASES = {
        {0, 0, 17},
        {0, 2, 128},
        {8, -8, 128},
        {-8, 0, 128},
        {(1L << 31) - 8, 0, 1L << 34},
        {(1L << 32) - 8, 0, 1L << 32},
        {(1L << 61) - 8, 0, Long.MAX_VALUE},
        {(1L << 62) - 8, 1L << 62, Long.MAX_VALUE},
        {0, Long.MAX_VALUE - 7, Long.MAX_VALUE},
        {0, Long.MIN_VALUE + 8, 128},
        {Long.MAX_VALUE - 21, 0, Long.MAX_VALUE},
        {Long.MIN_VALUE, Long.MIN_VALUE, 128},
    };

    /** A predicate that has failed is given up, so each case gets a new copy of the loops. */
    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        byte[] bytes = LongRanges.class.getResourceAsStream("LongRanges$Loops.class").readAllBytes();
        for (long[] arguments : CASES) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            Function<long[], String> loops = (Function<long[], String>) copy.getConstructor().newInstance();
            System.out.println(loops.apply(arguments));
        }
    }

    public static class Loops implements Function<long[], String> {
        static long sum;

        @Override
        public String apply(long[] arguments) {
            StringBuilder outcomes = new StringBuilder();
            for (int loop = 0; loop < 6; loop++) {
                for (int i = 0; i < 6_000; i++) {
                    run(loop, 0, 12, 0, 64);
                }
                sum = 0;
                try {
                    run(loop, arguments[0], arguments[0] + 20, arguments[1], arguments[2]);
                } catch (IndexOutOfBoundsException expected) {
                    outcomes.append("failed at ");
                }
                outcomes.append(sum).append(';');
            }
            return outcomes.toString();
        }

        static void run(int loop, long from, long to, long offset, long length) {
            switch (loop) {
                case 0 -> up(from, to, offset, length);
                case 1 -> scaledDown(from, to, offset, length);
                case 2 -> widened(from, to, offset, length);
                case 3 -> compared(from, to, offset, length);
                case 4 -> aligned(from, to, offset, length);
                default -> alignedAtFirst(from, to, offset, length);
            }
        }

        static void up(long from, long to, long offset, long length) {
            for (long i = from; i < to; i += 4) {
                sum += Objects.checkIndex(i + offset, length);
            }
        }

        static void scaledDown(long from, long to, long offset, long length) {
            for (long i = to; i > from; i--) {
                sum += Objects.checkIndex(4 * i - offset, length);
            }
        }

        static void widened(long from, long to, long offset, long length) {
            int end = (int) to;
            for (int i = (int) from; i < end; i++) {
                sum += Objects.checkIndex(offset + 2L * i, length);
            }
        }

        static void compared(long from, long to, long offset, long length) {
            for (long i = from; i < to; i++) {
                if (offset - i * 3 >= length) {
                    throw new IndexOutOfBoundsException();
                }
                sum += i;
            }
        }

        static void aligned(long from, long to, long offset, long length) {
            for (long i = from; i < to; i += 2) {
                if ((offset + 2 * i & 3) != 0) {
                    throw new IndexOutOfBoundsException();
                }
                sum += i + length;
            }
        }

        /** The step changes the bit that is tested, so the check must stay. */
        static void alignedAtFirst(long from, long to, long offset, long length) {
            for (long i = from; i < to; i++) {
                if ((offset + i & 16) != 0) {
                    throw new IndexOutOfBoundsException();
                }
                sum += i + length;
            }
        }
    }
}

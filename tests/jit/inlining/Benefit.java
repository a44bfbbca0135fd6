/*
 * @test
 * @summary The benefit policy specialises shared code, discounts dead code, and spends its budget on the best calls
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver Benefit
 */

import java.util.List;
import java.util.function.IntUnaryOperator;

public class Benefit {
    static class Shared {
        static final IntUnaryOperator SQUARE = Shared::square;

        static int square(int x) {
            return x * x;
        }

        static int sum(IntUnaryOperator function, int count) {
            int total = 0;
            for (int i = 0; i < count; i++) {
                total += function.applyAsInt(i) * 31 + (total >>> 3) + (total >>> 7);
            }
            return total;
        }

        static int root(int x) {
            return x % 10 == 0 ? sum(SQUARE, 8) : x;
        }

        public static void main(String[] args) {
            List<IntUnaryOperator> others = List.of(x -> x + 1, x -> x + 2, x -> x + 3, x -> x + 4);
            for (int i = 0; i < 10_000; i++) {
                sum(others.get(i & 3), 8);
                root(i);
            }
        }
    }

    static class MostlyDead {
        static int checked(int x) {
            if (x < 0) {
                StringBuilder message = new StringBuilder("the number ");
                message.append(x).append(" is below ").append(0).append(" by ").append(-x);
                throw new IllegalArgumentException(message.toString());
            }
            return x + 1;
        }

        static int root(int x) {
            return x % 10 == 0 ? checked(x) : x;
        }

        public static void main(String[] args) {
            for (int i = 0; i < 10_000; i++) {
                root(i);
            }
        }
    }

    /** The call of mix is rare in the profile of maybeMix, but certain where root calls that. */
    static class Certain {
        static int maybeMix(int x, boolean isWanted) {
            return isWanted ? HotLast.mix(x) : x;
        }

        static int root(int x) {
            return maybeMix(x, true);
        }

        public static void main(String[] args) {
            for (int i = 0; i < 2_000_000; i++) {
                maybeMix(i, false);
                if (i % 200 == 0) {
                    root(i);
                }
            }
        }
    }

    static class HotLast {
        static int mix(int x) {
            x ^= x * 1001 >>> 7;
            x ^= x * 1003 >>> 9;
            x ^= x * 1005 >>> 11;
            x ^= x * 1007 >>> 13;
            return x;
        }

        static int root(int x) {
            if (x % 2 == 0) {
                x = mix(mix(mix(x)));
            }
            for (int i = 0; i < 5; i++) {
                x = mix(x);
            }
            return x;
        }

        public static void main(String[] args) {
            for (int i = 0; i < 10_000; i++) {
                root(i);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        String notHot = "call: larger than MaxInlineSize, and not hot";
        new InlineTree(Shared.class, InlineTree.BY_FREQUENCY).decides("sum", notHot);
        new InlineTree(Shared.class, InlineTree.BY_BENEFIT)
                .decides("sum", "inline: the caller specialises it")
                .decides("square", "inline: within MaxTrivialSize")
                .has(0, "-> test")
                .has(0, "-> virtual");

        new InlineTree(MostlyDead.class, InlineTree.BY_FREQUENCY).decides("checked", notHot);
        new InlineTree(MostlyDead.class, InlineTree.BY_BENEFIT).has(1, "checked -> inline").has(1, " live=8 ");

        new InlineTree(Certain.class, InlineTree.BY_BENEFIT).has(1, "::mix -> inline: hot");

        String outranked = "call: other calls gain more from InlineBudget";
        new InlineTree(HotLast.class, InlineTree.BY_BENEFIT, "-XX:InlineBudget=50")
                .decides("mix", outranked, outranked, outranked, "inline: hot, and within FreqInlineSize");
    }
}

/*
 * @test
 * @summary Both inlining policies obey HotSpot's limits and commands, whichever method was compiled first
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver Limits
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import support.Check;

public class Limits {
    private static final String SMALL = "inline: within MaxInlineSize";
    private static final String NOT_HOT = "call: larger than MaxInlineSize, and not hot";
    private static final String HOT = "inline: hot, and within FreqInlineSize";

    static class Calls {
        static int trivial(int x) {
            return x + 1;
        }

        static int small(int x) {
            return x * 31 + (x >> 3);
        }

        static int rare(int x) {
            return x * 37 + (x >> 5);
        }

        static int medium(int x) {
            x ^= x * 1001 >>> 7;
            x ^= x * 1003 >>> 9;
            x ^= x * 1005 >>> 11;
            x ^= x * 1007 >>> 13;
            return x;
        }

        static int recursive(int x) {
            return x <= 0 ? 0 : recursive(x - 1) + 2;
        }

        static int outer(int x) {
            return inner(x) * 3 + x;
        }

        static int inner(int x) {
            return x * x + 100;
        }

        static int root(int x) {
            int sum = small(x) + medium(x) + recursive(x & 7) + outer(x);
            if (x % 10 == 0) {
                sum += medium(sum);
            }
            if (x % 500 == 0) {
                sum += rare(x) + trivial(x);
            }
            return sum;
        }

        public static void main(String[] args) {
            for (int i = 0; i < 20_000; i++) {
                medium(i);
                outer(i);
            }
            for (int i = 0; i < 20_000; i++) {
                root(i);
            }
        }
    }

    /** With no limit on recursion, its tree is huge and folds to nothing. */
    static class Explosive {
        static void split(int depth) {
            if (depth > 0) {
                split(depth - 1);
                split(depth - 1);
            }
        }

        static void root() {
            split(10);
        }

        public static void main(String[] args) {
            for (int i = 0; i < 1000; i++) {
                root();
            }
        }
    }

    private static InlineTree tree(String... flags) throws Exception {
        return new InlineTree(Calls.class, flags);
    }

    private static void limits(String policy, String tooRare) throws Exception {
        InlineTree usual = tree(policy)
                .decides("trivial", "inline: within MaxTrivialSize")
                .decides("small", SMALL)
                .decides("medium", HOT, NOT_HOT)
                .decides("rare", tooRare)
                .decides("recursive", SMALL, SMALL, "call: more recursive than MaxRecursiveInlineLevel")
                .has(1, "    @ 1 Limits$Calls::inner -> " + SMALL + " | size=7 ");
        Check.equal(usual.shape(), tree(policy, "-XX:CompileOnly=Limits$Calls::*").shape());

        tree(policy, "-XX:MaxInlineSize=60", "-XX:MinInlineFrequencyRatio=0")
                .decides("medium", SMALL, SMALL)
                .decides("rare", SMALL);
        tree(policy, "-XX:FreqInlineSize=40", "-XX:MaxInlineLevel=1", "-XX:MaxTrivialSize=0")
                .decides("medium", "call: larger than FreqInlineSize", NOT_HOT)
                .decides("inner", "call: deeper than MaxInlineLevel")
                .decides("trivial", tooRare);
        tree(policy, "-XX:InlineFrequencyRatio=0.05", "-XX:MaxRecursiveInlineLevel=0")
                .decides("medium", HOT, HOT)
                .decides("recursive", SMALL, "call: more recursive than MaxRecursiveInlineLevel");
        tree(policy, "-XX:-Inline").has(0, "-> inline");
    }

    /** However thin scaling makes the profile, a call that is always made is inlined, and none is taken for rare. */
    private static void thinProfiles(String policy) throws Exception {
        for (String scale : List.of("0.0000001", "0.001", "0.002", "0.01")) {
            tree(policy, "-XX:CompileThresholdScaling=" + scale)
                    .decides("small", SMALL)
                    .has(0, "MinInlineFrequencyRatio");
        }
        tree(policy, "-XX:CompileThreshold=0").decides("small", SMALL);
        tree(policy, "-XX:CompileThresholdScaling=3").has(1, "MinInlineFrequencyRatio");
    }

    private static void commands() throws Exception {
        Files.writeString(Path.of("my commands"), "\uFEFF# a comment\r\n\r\n  exclude Limits$Calls outer \r\n");
        tree("-XX:CompileCommand=dontinline,*Calls::sm*", "-XX:CompileCommand=inline,Limits$Calls.rare(I)I",
                "-XX:CompileCommandFile=my commands")
                .decides("small", "call: a CompileCommand forbids it")
                .decides("rare", "inline: a CompileCommand demands it")
                .decides("outer", "call: it is excluded, or not linked yet");
    }

    public static void main(String[] args) throws Exception {
        limits(InlineTree.BY_FREQUENCY, "call: rarer than MinInlineFrequencyRatio");
        limits(InlineTree.BY_BENEFIT, "call: its benefit is below MinInlineFrequencyRatio");
        thinProfiles(InlineTree.BY_FREQUENCY);
        thinProfiles(InlineTree.BY_BENEFIT);
        commands();
        new InlineTree(Explosive.class, "-XX:CompileThreshold=200", "-XX:MaxNodeLimit=2000", "-XX:MaxTrivialSize=100",
                "-XX:MaxRecursiveInlineLevel=100")
                .hasAtMost(500, "-> inline");
    }
}

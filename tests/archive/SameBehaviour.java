/*
 * @test
 * @summary A run with an archive behaves as one without, whatever its options and surroundings
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @build Surroundings
 * @run driver SameBehaviour
 */

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import support.Check;
import support.Child;

public class SameBehaviour {
    static final String USE = "-XX:SharedArchiveFile=" + Path.of("an é.jsa").toAbsolutePath();

    static class Dice {
        public static void main(String[] args) {
            System.out.println(new Random().nextLong() + " " + Math.random());
        }
    }

    static void compare(boolean isUsed, UnaryOperator<Child> surroundings, String... options) throws Exception {
        List<String> common = new ArrayList<>(List.of(options));
        common.addAll(List.of(USE, "-Xlog:cds:stderr"));
        Child.Result with = surroundings.apply(Archives.running(common, "-Xshare:on", "Surroundings")).run().exits(0);
        Child.Result without = surroundings.apply(Archives.running(common, "-Xshare:off", "Surroundings")).run();
        Check.contains(isUsed ? "] Using " : "] Not using ", with.err);
        Check.equal(without.out, with.out);
    }

    public static void main(String[] args) throws Exception {
        Archives.dumping("an é.jsa").run().exits(0);

        UnaryOperator<Child> usual = UnaryOperator.identity();
        compare(true, usual);
        compare(true, usual, "-ea", "-Dapp.name=é", "-Duser.dir=/", "-Duser.language=de", "-Dfile.encoding=UTF-16");
        compare(true, usual, "-Xmx20m", "-XX:ActiveProcessorCount=7", "-XX:MaxDirectMemorySize=1m");
        compare(true, usual, "-XX:+UseEpsilonGC", "-Xint");
        compare(true, usual, "-Xcomp", "-XX:-Inline", "-XX:CompileOnly=jdk.internal.util.StaticProperty::*");
        compare(true, usual, "-XX:StressGC=300", "-XX:+VerifyHeap");
        compare(true, child -> child.with("LC_ALL", "C").with("TZ", "Asia/Tokyo").with("COLOUR", "red"));
        compare(true, usual, "--add-opens=java.base/java.lang=ALL-UNNAMED");
        compare(true, usual, "--limit-modules=java.base");
        compare(true, usual, "--add-modules=ALL-SYSTEM", "--add-opens=java.base/java.lang=ALL-UNNAMED");
        compare(false, usual, "--patch-module=java.base=.");
        compare(false, usual, "-Djava.lang.Integer.IntegerCache.high=1000");
        compare(false, usual, "-esa");

        Child dice = Archives.running(List.of(USE), Dice.class.getName());
        Check.that(!dice.run().out.equals(dice.run().out), "random seeds are fresh in each run");
    }
}

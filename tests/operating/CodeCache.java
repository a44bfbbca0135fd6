/*
 * @test
 * @summary When the space for code is full, cold code makes room for hot code
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @run driver CodeCache
 */

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;
import java.util.function.IntUnaryOperator;
import support.Check;
import support.Child;
import support.ClassBuilder;
import support.MemoryLoader;

public class CodeCache {
    private static final int LIMIT = 512 << 10;
    /** These are never refused. */
    private static final int STUBS = 16 << 10;
    private static final int STEPS = 300;

    static class Program {
        static MemoryUsage usage() {
            return ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getName().equals("CodeCache")).findAny().orElseThrow().getUsage();
        }

        public static void main(String[] args) throws Exception {
            String code = "iload_1, " + "iconst_3, imul, iconst_1, iadd, ".repeat(STEPS) + "ireturn";
            byte[] file = new ClassBuilder(61, ClassBuilder.PUBLIC, "Step", ClassBuilder.OBJECT,
                    "java/util/function/IntUnaryOperator")
                    .constructor(ClassBuilder.OBJECT)
                    .method(ClassBuilder.PUBLIC, "applyAsInt", "(I)I", code)
                    .bytes();
            int expected = 7;
            for (int i = 0; i < STEPS; i++) {
                expected = expected * 3 + 1;
            }
            IntUnaryOperator[] kept = new IntUnaryOperator[300];
            for (int i = 0; i < kept.length; i++) {
                MemoryLoader loader = new MemoryLoader();
                loader.files.put("Step", file);
                kept[i] = (IntUnaryOperator) loader.findClass("Step").getConstructor().newInstance();
                for (int call = 0; call < 1000; call++) {
                    Check.that(kept[i].applyAsInt(7) == expected, "the result is right");
                }
            }
            long used = usage().getUsed();
            Check.that(used > 0 && used <= LIMIT + STUBS, used + " bytes are within the limit");
            Check.that(usage().getMax() >= LIMIT && usage().getMax() <= LIMIT + STUBS, "the bean gives the limit");
            for (IntUnaryOperator step : kept) {
                Check.that(step.applyAsInt(7) == expected, "a method is right after its code has been evicted");
            }
            // Evictions keep a distance in time.
            for (int round = 0; round < 200; round++) {
                for (int i = 0; i < 10_000; i++) {
                    expected = late(expected);
                }
                Thread.sleep(2);
            }
        }

        static int late(int seed) {
            return seed * 31 + 1;
        }
    }

    public static void main(String[] args) throws Exception {
        Child.Result result = Child.java("-XX:ReservedCodeCacheSize=" + LIMIT, "-XX:CompileThreshold=200", "-Xbatch",
                "-XX:CompileCommand=dontinline,*::late", "-Xlog:codecache", "-XX:+PrintCompilation",
                "CodeCache$Program").run().exits(0);
        result.mentions("Evicted cold code");
        String tier = System.getProperty("test.vm.opts").contains("-UseOptimizer") ? "baseline" : "optimised";
        Check.that(result.out.lines().anyMatch(line -> line.matches(".*" + tier + ".*Program::late.*")),
                "a method that gets hot after the space has filled reaches the last tier");
    }
}

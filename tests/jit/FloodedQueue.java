/*
 * @test
 * @summary Classes are unloaded while their methods wait for the optimiser, which then goes on to others
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver FloodedQueue
 */

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;
import support.ClassBuilder;
import support.MemoryLoader;

public class FloodedQueue {
    static class Flood {
        private static final int ROUNDS = 8;
        private static final int LOADERS = 6;
        private static final int METHODS = 40;
        private static final int CALLS = 60;
        private static final int STATIC = ClassBuilder.PUBLIC | ClassBuilder.STATIC;

        /** Each method is short, but inlines much: it is quick to request and slow to compile. */
        static ClassBuilder victim() {
            ClassBuilder victim = new ClassBuilder(49, ClassBuilder.PUBLIC, "Victim", ClassBuilder.OBJECT);
            String arithmetic = "iconst_3, imul, iconst_1, ixor, ".repeat(8);
            victim.method(STATIC, "step", "(I)I", "iload_0, " + arithmetic + "ireturn");
            StringBuilder all = new StringBuilder("iload_0, ");
            for (int i = 0; i < METHODS; i++) {
                victim.method(STATIC, "m" + i, "(I)I", "iload_0, " + call("step").repeat(20) + "ireturn");
                all.append(call("m" + i));
            }
            return victim.method(STATIC, "all", "(I)I", all + "ireturn");
        }

        static String call(String method) {
            return "invokestatic Victim." + method + " (I)I, ";
        }

        static int expected(int x) {
            for (int i = 0; i < METHODS * 20 * 8; i++) {
                x = x * 3 ^ 1;
            }
            return x;
        }

        static Reference<ClassLoader> useOnce(ClassBuilder victim, int expected) throws Throwable {
            MemoryLoader loader = new MemoryLoader(victim);
            for (int i = 0; i < CALLS; i++) {
                Check.equal((Object) expected, loader.call("Victim", "all", 5));
            }
            return new WeakReference<>(loader);
        }

        public static void main(String[] args) throws Throwable {
            ClassBuilder victim = victim();
            int expected = expected(5);
            List<Reference<ClassLoader>> loaders = new ArrayList<>();
            for (int round = 0; round < ROUNDS; round++) {
                for (int i = 0; i < LOADERS; i++) {
                    loaders.add(useOnce(victim, expected));
                }
                System.gc();
            }
            // A compilation in progress keeps its class, so this ends only if the compiler goes on.
            while (!loaders.stream().allMatch(loader -> loader.refersTo(null))) {
                Thread.sleep(10);
                System.gc();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (String threads : List.of("-XX:CICompilerCount=1", "-XX:CICompilerCount=3")) {
            Child.launcher(threads, "-XX:CompileThresholdScaling=0.01", "-XX:CompileOnly=Victim::*",
                            "-XX:+PrintCompilation", "-cp", Child.CLASS_PATH, Flood.class.getName())
                    .run()
                    .exits(0)
                    .mentions("optimised Victim::")
                    .mentions("its class was unloaded while it waited");
        }
    }
}

/*
 * @test
 * @summary A method that keeps deoptimising settles, dead code is freed, and a refused method stays in baseline code
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @run driver Lifecycle
 */

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.ObjIntConsumer;
import support.Check;
import support.Child;
import support.ClassBuilder;
import support.MemoryLoader;

public class Lifecycle {
    static final int CALLS = 3000;
    static final int PATHS = 40;

    /** Makes the only method of a class {@code Subject} from its code. */
    static <T> T subject(Class<T> type, String name, String descriptor, String code) throws Exception {
        MemoryLoader loader = new MemoryLoader();
        String face = type.getName().replace('.', '/');
        loader.files.put("Subject", new ClassBuilder(49, ClassBuilder.PUBLIC, "Subject", ClassBuilder.OBJECT, face)
                .constructor(ClassBuilder.OBJECT)
                .method(ClassBuilder.PUBLIC, name, descriptor, code)
                .bytes());
        return type.cast(loader.findClass("Subject").getConstructor().newInstance());
    }

    /** Takes a new path whenever the method has been optimised for the old ones. */
    static class Restless {
        public static void main(String[] args) throws Exception {
            StringBuilder code = new StringBuilder();
            for (int path = 0; path < PATHS; path++) {
                code.append("iload_1, bipush %d, if_icmpne L%1$d, bipush %d, ireturn, L%1$d:, ".formatted(path, -path));
            }
            IntUnaryOperator negate = subject(IntUnaryOperator.class, "applyAsInt", "(I)I", code + "iload_1, ireturn");
            for (int path = 0; path < PATHS; path++) {
                for (int call = 0; call < CALLS; call++) {
                    Check.equal(-path, negate.applyAsInt(path));
                }
            }
            System.gc();
            Check.equal(-7, negate.applyAsInt(7));
        }
    }

    static class Large {
        public static void main(String[] args) throws Exception {
            String code = "iload_1, " + "iload_1, imul, iconst_1, ixor, ".repeat(200) + "ireturn";
            IntUnaryOperator large = subject(IntUnaryOperator.class, "applyAsInt", "(I)I", code);
            for (int call = 0; call < CALLS; call++) {
                int expected = call;
                for (int step = 0; step < 200; step++) {
                    expected = expected * call ^ 1;
                }
                Check.equal(expected, large.applyAsInt(call));
            }
        }
    }

    /** Leaves two monitors in the order in which it entered them. */
    static class Unnested {
        @SuppressWarnings("unchecked")
        public static void main(String[] args) throws Exception {
            String code = "aload_0, monitorenter, aload_1, monitorenter, aload_0, monitorexit, aload_1, monitorexit";
            ObjIntConsumer<Object> locker =
                    subject(ObjIntConsumer.class, "accept", "(Ljava/lang/Object;I)V", code + ", return");
            for (int call = 0; call < CALLS; call++) {
                locker.accept(args, call);
                Check.that(!Thread.holdsLock(args) && !Thread.holdsLock(locker), "both monitors are released");
            }
        }
    }

    /** What happened to the subject's code, in order. */
    static List<String> events(String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of("-Xbatch", "-XX:+PrintCompilation", "-XX:CompileThreshold=200"));
        command.add("-XX:CompileOnly=Subject::*");
        command.addAll(List.of(arguments));
        return Child.java(command.toArray(String[]::new)).run().exits(0).out.lines()
                .map(line -> line.trim().split(" +"))
                .filter(words -> words[1].equals("freed") || words[2].startsWith("Subject::"))
                .map(words -> words[1])
                .toList();
    }

    static long count(List<String> events, String event) {
        return events.stream().filter(event::equals).count();
    }

    public static void main(String[] args) throws Exception {
        List<String> restless = events("Lifecycle$Restless");
        long retired = count(restless, "retired");
        Check.equal(12, retired);
        Check.equal(retired + 1, count(restless, "optimised"));
        Check.equal(retired, count(restless, "freed"));

        Check.equal(List.of("baseline", "optimised"), events("Lifecycle$Large"));
        Check.equal(List.of("baseline", "refused"), events("-XX:MaxNodeLimit=200", "Lifecycle$Large"));
        Check.equal(List.of("baseline", "refused"), events("Lifecycle$Unnested"));
    }
}

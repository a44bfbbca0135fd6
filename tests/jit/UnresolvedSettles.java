/*
 * @test
 * @summary A method with an instruction that is slow to resolve, or never does, settles in the best tier that it can
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver UnresolvedSettles
 */

import java.util.Collections;
import java.util.List;
import support.Check;
import support.Child;

public class UnresolvedSettles {
    static class Slow {
        static int count;

        static {
            for (int i = 0; i < 20_000; i++) {
                Late.hot();
            }
        }
    }

    /** Its method is hot while the other class is being initialised, when the access cannot be linked. */
    static class Late {
        static void hot() {
            Slow.count++;
        }

        public static void main(String[] args) {
            for (int i = 0; i < 100_000; i++) {
                hot();
            }
            Check.equal(120_000, Slow.count);
        }
    }

    static class Broken {
        static int value = Integer.parseInt("no number");
    }

    /** Reaches a class whose initialisation has failed, once in so many calls. */
    static class Never {
        static int hot(int x, int period) {
            return x % period == 0 ? Broken.value : 1;
        }

        public static void main(String[] args) {
            int period = Integer.parseInt(args[0]);
            int failures = 0;
            for (int i = 0; i < 1000 * period; i++) {
                try {
                    hot(i, period);
                } catch (LinkageError expected) {
                    failures++;
                }
            }
            Check.equal(1000, failures);
        }
    }

    /** What happened to the method, in order. */
    private static List<String> events(Class<?> program, String argument) throws Exception {
        String method = program.getName() + "::hot";
        Child child = Child.launcher("-Xbatch", "-XX:CompileThreshold=200", "-XX:CompileOnly=" + method,
                "-XX:+PrintCompilation", "-cp", Child.CLASS_PATH, program.getName(), argument);
        return child.run().exits(0).out.lines()
                .filter(line -> line.contains(method))
                .map(line -> line.trim().split(" +")[1])
                .toList();
    }

    private static void settles(List<String> events, String last) {
        Check.equal(last, events.get(events.size() - 1));
        Check.that(Collections.frequency(events, "retired") <= 16, "few versions in " + events);
        Check.that(Collections.frequency(events, "refused") <= 10, "few attempts in " + events);
    }

    public static void main(String[] args) throws Exception {
        List<String> late = events(Late.class, "");
        Check.that(late.contains("refused"), "it was refused meanwhile: " + late);
        settles(late, "optimised");
        settles(events(Never.class, "5000"), "optimised");
        settles(events(Never.class, "20"), "refused");
    }
}

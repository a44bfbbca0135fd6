/*
 * @test
 * @summary Compilations, IR, machine code, inline trees and deoptimisations are printed and recorded on request
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver Printing
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import support.Check;
import support.Child;

public class Printing {
    static class Surprised {
        static int length(int[] array) {
            return array.length * 12_345;
        }

        static int root(int[] array) {
            return length(array) + 1;
        }

        public static void main(String[] args) {
            for (int i = 0; i < 10_000; i++) {
                root(new int[1]);
            }
            Check.thrown(NullPointerException.class, () -> root(null));
        }
    }

    private static Child.Result run(String... flags) throws Exception {
        List<String> arguments = new ArrayList<>(List.of(flags));
        arguments.addAll(List.of("-Xbatch", "-cp", Child.CLASS_PATH, Surprised.class.getName()));
        return Child.launcher(arguments.toArray(String[]::new)).run();
    }

    private static void matches(String pattern, String text) {
        Check.that(Pattern.compile(pattern).matcher(text).find(), "there is a match for " + pattern + " in " + text);
    }

    public static void main(String[] args) throws Exception {
        String cause = "NullCheck at Printing$Surprised::length @ 1, line 20: a reference was null";
        run("-XX:+PrintCompilation").exits(0)
                .mentions("baseline  Printing$Surprised::root (7 bytes")
                .mentions("optimised Printing$Surprised::root (7 bytes")
                .mentions("retired   Printing$Surprised::root: " + cause);

        String code = run("-XX:CompileCommand=print,*Surprised::root").exits(0).out;
        matches("imul .*0x3039", code);
        Check.contains("; deoptimise: NullCheck at Printing$Surprised::length @ 1", code);
        Check.equal(1, code.lines().filter("machine code:"::equals).count());

        String graphs = run("-XX:CompileCommand=quiet", "-XX:CompileCommand=PrintIR,*Surprised::root").exits(0).out;
        matches("\\APrinting\\$Surprised::root\nafter .*:\n(?s:.*)Mul", graphs);

        run("-XX:RecordRun=run.log").prints();
        String record = Files.readString(Path.of("run.log"));
        matches("jit,inlining] \\S+::root\n\\S+jit,inlining]   @ 1 \\S+::length -> inline: ", record);
        Check.contains("[jit,deoptimization] Printing$Surprised::root -> " + cause, record);

        run("-XX:CompileCommand=exclude,a*b::c").exits(1).mentions("* may only start or end");
        run("-XX:CompileCommandFile=missing").exits(0).mentions("CompileCommandFile missing cannot be read");
        run("-XX:CompileThresholdScaling=-1").exits(1).mentions("a number that is not negative");
        run("-XX:CompileThresholdScaling=0", "-XX:+PrintCompilation").prints();
    }
}

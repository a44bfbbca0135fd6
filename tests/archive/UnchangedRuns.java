/*
 * @test
 * @summary With an archive, a program can still define a class of its jar itself, and the order of Set.of still varies
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver UnchangedRuns
 */

import java.util.HashSet;
import java.util.Set;
import support.Check;
import support.Child;

public class UnchangedRuns {
    static final String MAIN = """
            public class Main {
                static class Patched {
                    static String word() {
                        return "as compiled";
                    }
                }

                public static void main(String[] args) throws Exception {
                    byte[] file = Main.class.getResourceAsStream("Main$Patched.class").readAllBytes();
                    file = new String(file, "ISO-8859-1").replace("as compiled", "as modified").getBytes("ISO-8859-1");
                    java.lang.invoke.MethodHandles.lookup().defineClass(file);
                    System.out.println(Patched.word());
                    System.out.println(java.util.Set.of(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
                }
            }
            """;

    public static void main(String[] args) throws Exception {
        Archives.build("app", MAIN);
        Child.launcher("-XX:ArchiveClassesAtExit=app.jsa", "-cp", "app.jar", "Main").run().exits(0);
        Child archived = Child.launcher("-Xshare:on", "-XX:SharedArchiveFile=app.jsa", "-cp", "app.jar", "Main");
        Set<String> outputs = new HashSet<>();
        for (int run = 0; run < 40 && outputs.size() < 2; run++) {
            outputs.add(archived.run().exits(0).mentions("as modified").out);
        }
        Check.equal(2, outputs.size());
    }
}

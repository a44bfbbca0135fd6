/*
 * @test
 * @summary The tools of a created JDK run on bromo, and so do the VMs that they start
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver CreatedJdk
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Check;
import support.Child;
import support.JavaHome;

public class CreatedJdk {
    private static final String FORKING = """
        public class Forking {
            public static void main(String[] args) throws Exception {
                System.out.println(System.getProperty("java.vm.vendor") + " " + lib.Name.OF_LIBRARY);
                if (args.length == 0) {
                    String java = System.getProperty("java.home") + "/bin/java";
                    new ProcessBuilder(java, "-Xshare:on", "-cp", "app.jar", "Forking", "child")
                        .inheritIO().start().waitFor();
                }
            }
        }
        """;

    public static void main(String[] args) throws Exception {
        JavaHome home = JavaHome.create("mön jdk");
        JavaHome.write("lib/Name.java", "package lib; public class Name { public static final int OF_LIBRARY = 7; }");
        JavaHome.write("Forking.java", FORKING);
        home.tool("javac", "-J-showversion", "-d", "library", "lib/Name.java").run().exits(0).mentions("bromo");
        Files.createDirectory(Path.of("jars"));
        home.tool("jar", "-cf", "jars/library.jar", "-C", "library", ".").run().exits(0);
        home.tool("javac", "-cp", "jars/*", "-d", "app", "Forking.java").run().exits(0);
        home.tool("jar", "-cfe", "app.jar", "Forking", "-C", "app", ".").run().exits(0);
        home.tool("java", "-jar", "app.jar").with("JAVA_HOME", "/nowhere").run().prints("bromo 7", "bromo 7");
        home.tool("javap", "-cp", "app.jar", "Forking").run().exits(0).mentions("public class Forking");
        home.tool("javac", "Absent.java").run().exits(2);

        JavaHome.write("script.jsh", "System.out.println(System.getProperty(\"java.vm.vendor\") + 6 * 7)\n/exit\n");
        home.tool("jshell", "-J-Djava.util.prefs.userRoot=.", "script.jsh").run().prints("bromo42");

        keepsWhatTheUserPutThere(home);
    }

    private static void keepsWhatTheUserPutThere(JavaHome home) throws Exception {
        Path own = home.folder().resolve("lib/classlist");
        Files.delete(own);
        Files.writeString(own, "mine");
        home.tool("java", "--create-jdk", home.folder().toString()).run().exits(0);
        Check.equal("mine", Files.readString(own));
        home.tool("java", "-Xshare:on", "-jar", "app.jar").run().prints("bromo 7", "bromo 7");

        Child.launcher("--create-jdk", "app").run().exits(1).mentions("it is not empty");
        Child.launcher("--create-jdk", "app.jar").run().exits(1).mentions("Cannot create a JDK in app.jar");
    }
}

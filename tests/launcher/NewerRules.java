/*
 * @test
 * @summary Instance and parameterless mains, programs of several source files, and the options of later releases
 * @requires jdk.version.major >= 21
 * @library /lib
 * @run driver NewerRules
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Child;

public class NewerRules {
    static final int RELEASE = Runtime.version().feature();

    public static void main(String[] args) throws Exception {
        mains();
        finalization();
        if (RELEASE >= 25) {
            severalFiles();
            restrictions();
        }
    }

    static void write(String name, String... lines) throws Exception {
        Files.writeString(Path.of(name + ".java"), String.join("\n", lines));
    }

    static void mains() throws Exception {
        write("Bare", "void main() { System.out.println(\"bare\"); }");
        write("Heir", "class Heir extends Base { String name() { return \"heir\"; } }",
                "abstract class Base {",
                "    abstract String name();",
                "    void main(String[] args) { System.out.println(name() + args[0]); }",
                "}");
        write("Plain", "class Plain { static void main() { System.out.println(\"plain\"); } }");
        Child.tool("javac", "--enable-preview", "--release", "" + RELEASE, "Bare.java", "Heir.java", "Plain.java")
                .run().exits(0);
        Child.launcher("--enable-preview", "-cp", ".", "Bare").run().prints("bare");
        Child.launcher("--enable-preview", "-cp", ".", "Heir", "!").run().prints("heir!");
        Child.launcher("--enable-preview", "-cp", ".", "Plain").run().prints("plain");
        Child.Result withoutPreview = Child.launcher("-cp", ".", "Plain").run();
        withoutPreview.exits(RELEASE >= 25 ? 0 : 1);
    }

    static class Finalizable {
        static volatile boolean hasRun;

        @Override
        @SuppressWarnings("removal")
        protected void finalize() {
            hasRun = true;
        }

        @SuppressWarnings("removal")
        public static void main(String[] args) throws InterruptedException {
            new Finalizable().hashCode();
            System.gc();
            for (int attempt = 0; attempt < Integer.parseInt(args[0]) && !hasRun; attempt++) {
                System.runFinalization();
                Thread.sleep(10);
            }
            System.out.println(hasRun);
        }
    }

    static void finalization() throws Exception {
        Child.java("--finalization=enabled", "NewerRules$Finalizable", "6000").run().prints("true");
        Child.java("--finalization=disabled", "NewerRules$Finalizable", "10").run().prints("false");
    }

    static void severalFiles() throws Exception {
        Files.createDirectory(Path.of("program"));
        write("program/Start", "void main() { IO.println(Helper.answer()); }");
        write("program/Helper", "class Helper { static int answer() { return 42; } }");
        Child.launcher("program/Start.java").run().prints("42");
    }

    @SuppressWarnings("restricted")
    static class Restricted {
        public static void main(String[] args) {
            System.loadLibrary("absent");
        }
    }

    static void restrictions() throws Exception {
        Child.java("NewerRules$Restricted").run().mentions("A restricted method").mentions("UnsatisfiedLinkError");
        Child.java("--illegal-native-access=deny", "NewerRules$Restricted").run().mentions("IllegalCallerException");
        Child.java("--illegal-native-access=deny", "--enable-native-access=ALL-UNNAMED", "NewerRules$Restricted")
                .run().mentions("UnsatisfiedLinkError");
    }
}

/*
 * @test
 * @summary libjvm.so works under the JDK's own launcher, and in a C program
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver Libjvm
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Child;

public class Libjvm {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            describe(args[0]);
            return;
        }
        Path folder = Path.of(System.getProperty("test.jdk"), "bin", "java").toRealPath().getParent();
        String alternative = "-XXaltjvm=" + folder;
        String archive = "-XX:SharedArchiveFile=own.jsa";
        Child.tool("java", alternative, archive, "-Xshare:dump").run().exits(0);
        for (String sharing : new String[] {"-Xshare:on", "-Xshare:off"}) {
            Child.tool("java", alternative, archive, sharing, "-cp", Child.CLASS_PATH, "Libjvm", "mön")
                .run()
                .prints("bromo mön, HotSpot loaded: false", "overflow", "last thread", "hook");
        }
        Child.tool("java", alternative, "-XX:+Bogus", "Main").run().exits(1).mentions("Unrecognized VM option");
        Child.tool("java", alternative, "Absent").run().exits(1).mentions("Could not find or load main class Absent");

        compile("host");
        String library = folder.resolve("libjvm.so").toString();
        Child.of(Path.of("./host"), library)
            .run()
            .prints("unknown option -6", "first 0", "second -5", "hello", "bromo", "destroyed 0");
        Child.of(Path.of("./host"), library, "exit").run().exits(9).mentions("exit hook 9");

        compile("signals");
        String interposer = System.getProperty("compile.jdk") + "/lib/libjsig.so";
        Child early = Child.of(Path.of("./signals"), library, "early");
        Child late = Child.of(Path.of("./signals"), library).with("LD_PRELOAD", interposer);
        for (Child host : new Child[] {early, late}) {
            host.run().prints("thrown 1, handled 0", "handled 5");
        }
    }

    private static void compile(String name) throws Exception {
        String include = "-I" + System.getProperty("compile.jdk") + "/include";
        String source = System.getProperty("test.src") + "/" + name + ".c";
        Child.of(Path.of("cc"), "-Wall", "-Werror", include, include + "/linux", source, "-o", name).run().exits(0);
    }

    private static void describe(String argument) throws Exception {
        boolean hasHotSpot = Files.readString(Path.of("/proc/self/maps")).contains("server/libjvm.so");
        System.out.println(System.getProperty("java.vm.vendor") + " " + argument + ", HotSpot loaded: " + hasHotSpot);
        try {
            recurse();
        } catch (StackOverflowError expected) {
            System.out.println("overflow");
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread main = Thread.currentThread();
        new Thread(() -> {
            while (main.isAlive()) {
                Thread.yield();
            }
            System.out.println("last thread");
        }).start();
    }

    private static int recurse() {
        return recurse() + 1;
    }
}

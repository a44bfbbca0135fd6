/*
 * @test
 * @summary Options that start scripts carry do what they do on HotSpot
 * @requires vm.compMode == "null" & vm.opt.UseOptimizer == null & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver ServiceOptions
 */

import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import support.Check;
import support.Child;

public class ServiceOptions {
    static class Program {
        public static void main(String[] args) throws Exception {
            switch (args[0]) {
                case "collect" -> System.gc();
                case "verbose" -> logForAWhile();
                case "soft" -> System.out.println(isSoftReferenceKept());
                case "weak" -> System.out.println(isOldObjectCollected());
                case "resident" -> System.out.println(residentMebibytes() >= 200);
                case "sleep" -> Thread.sleep(Long.MAX_VALUE);
                default -> System.out.println(System.getProperty(args[0]));
            }
        }

        private static void logForAWhile() {
            ManagementFactory.getMemoryMXBean().setVerbose(true);
            ManagementFactory.getClassLoadingMXBean().setVerbose(true);
            Check.that(ManagementFactory.getMemoryMXBean().isVerbose(), "collections are logged");
            System.gc();
            new Logged().hashCode();
            ManagementFactory.getMemoryMXBean().setVerbose(false);
            ManagementFactory.getClassLoadingMXBean().setVerbose(false);
            System.gc();
            new Unlogged().hashCode();
        }

        private static boolean isOldObjectCollected() {
            Object[] holder = {new Object()};
            WeakReference<Object> reference = new WeakReference<>(holder[0]);
            for (int round = 0; round < 16; round++) {
                System.gc();
            }
            holder[0] = null;
            System.gc();
            return reference.refersTo(null);
        }

        private static long residentMebibytes() throws Exception {
            return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256;
        }

        private static boolean isSoftReferenceKept() throws InterruptedException {
            SoftReference<Object> reference = new SoftReference<>(new Object());
            for (int round = 0; round < 2; round++) {
                Thread.sleep(5);
                System.gc();
            }
            return reference.get() != null;
        }
    }

    static class Logged {}

    static class Unlogged {}

    private static Child.Result run(String task, String... options) throws Exception {
        List<String> line = new ArrayList<>(List.of("-XX:+UseG1GC"));
        line.addAll(List.of(options));
        line.addAll(List.of("ServiceOptions$Program", task));
        return Child.java(line.toArray(String[]::new)).run();
    }

    private static void matches(String pattern, String text) {
        Check.that(Pattern.compile(pattern).matcher(text).find(), pattern + " is in " + text);
    }

    private static void logs() throws Exception {
        String printed = run("collect", "-Xloggc:gc.log", "-XX:+PrintGCDetails").exits(0).out;
        Check.that(!printed.contains("Pause Full"), "the pause is logged only in the file");
        matches("\\[gc,start *] GC\\(0\\) Pause Full", Files.readString(Path.of("gc.log")));

        printed = run("collect", "-Xlog:gc,safepoint::hostname,timenanos,level").exits(0).out;
        String host = Files.readString(Path.of("/proc/sys/kernel/hostname")).trim();
        matches("\\[\\d+ns]\\[" + Pattern.quote(host) + "]\\[info] GC\\(0\\) Pause Full", printed);
        matches("Safepoint \"\\w+\", Time since last: \\d+ ns, Reaching safepoint: \\d+ ns, ", printed);

        Files.writeString(Path.of("many.log"), "earlier");
        run("collect", "-Xlog:gc:many.log::filecount=32", "-Xlog:gc:#1::foldmultilines=true").exits(0);
        Check.equal("earlier", Files.readString(Path.of("many.log.00")));

        printed = run("verbose").exits(0).out;
        Check.equal(1, printed.lines().filter(line -> line.contains("Pause Full")).count());
        Check.contains("ServiceOptions$Logged source: ", printed);
        Check.that(!printed.contains("Unlogged"), "logging has stopped");
    }

    private static void files() throws Exception {
        Files.writeString(Path.of("options"), "-Dpassword=ab#12 -Dpattern=\"\\d+ \\.txt\"\r\n");
        run("password", "-XX:VMOptionsFile=options").prints("ab#12");
        run("pattern", "-XX:VMOptionsFile=options").prints("\\d+ \\.txt");
        Files.writeString(Path.of("flags"), "+AlwaysPreTouch\n");
        Files.writeString(Path.of("options"), "-XX:Flags=flags -Xms200m\n");
        run("resident", "-XX:VMOptionsFile=options").prints("true");
        Files.writeString(Path.of("options"), "-Dname='never closed\n");
        run("name", "-XX:VMOptionsFile=options").exits(1).mentions("Unmatched quote in options");
    }

    private static void listings() throws Exception {
        Child script = Child.launcher("-XX:+UseG1GC", "-XX:MaxRAM=2g", "-XX:+PrintFlagsFinal");
        String flags = script.with("JAVA_TOOL_OPTIONS", "-XX:NewRatio=3").run().exits(1).out;
        matches("size_t MaxHeapSize += 536870912 +\\{product} \\{ergonomic}", flags);
        matches("uintx NewRatio += 3 +\\{product} \\{environment}", flags);
        matches("uintx NewRatio += 2 ", Child.launcher("-XX:+PrintFlagsInitial").run().exits(0).out);
        run("none", "-XX:+PrintVMOptions").mentions("VM option '+UseG1GC'");
    }

    private static void heap() throws Exception {
        String printed = run("weak", "-XX:+ExplicitGCInvokesConcurrent", "-Xlog:gc").exits(0).out;
        Check.contains("Pause Young (Concurrent Start) (System.gc())", printed);
        Check.that(!printed.contains("Pause Full"), "there is no full collection");
        Check.that(printed.lines().anyMatch("true"::equals), "System.gc() has waited for the cycle");
        run("resident", "-Xms200m").prints("false");
        run("resident", "-Xms200m", "-XX:+AlwaysPreTouch").prints("true");
    }

    public static void main(String[] args) throws Exception {
        heap();
        logs();
        files();
        listings();
        run("none", "-XX:NativeMemoryTracking=summary", "-XX:ActiveProcessorCount=-1", "-XX:ConcGCThreads=0",
                "-XX:FlightRecorderOptions:stackdepth=99", "-Xmaxjitcodesize64m", "-Xminf0.1", "-Xmaxf0.2",
                "-splash:none.png").prints("null");
        run("soft").prints("true");
        run("soft", "-XX:SoftRefLRUPolicyMSPerMB=0").prints("false");
        // JDK 17 counts in whole minutes.
        if (Runtime.version().feature() > 17 || System.getProperty("java.vm.name").contains("bromo")) {
            run("sleep", "-XX:SelfDestructTimer=0.001").exits(255).mentions("VM self-destructed");
        }
        for (String mistake : List.of("NewRatio=two", "G1ReservePercent=51", "UseZGC=true", "MinHeapFreeRatio=80")) {
            run("none", "-XX:" + mistake).exits(1).mentions(mistake.split("=")[0]);
        }
    }
}

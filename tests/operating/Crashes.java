/*
 * @test
 * @summary A fault in native code or in Unsafe, or an abort, ends in a report with the Java frames
 * @requires java.vm.name ~= ".*bromo.*" & vm.opt.StressGC == null
 * @library /lib
 * @modules java.base/jdk.internal.misc
 * @run main/native Crashes
 */

/*
 * @test id=options
 * @summary Options say where the report of a crash goes, and what follows it
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @modules java.base/jdk.internal.misc
 * @run main/native Crashes options
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jdk.internal.misc.Unsafe;
import support.Check;
import support.Child;

public class Crashes {
    static native void store(long address);

    static native int recurse(int depth);

    static native void giveUp();

    static class Program {
        static final Unsafe UNSAFE = Unsafe.getUnsafe();

        static int read(long address) {
            return UNSAFE.getInt(address);
        }

        static int readOften() {
            long address = UNSAFE.allocateMemory(Long.BYTES);
            int sum = 0;
            for (int left = 100_000; left >= 0; left--) {
                sum += read(address * Integer.signum(left) + 1);
            }
            return sum;
        }

        static void misbehave(String how) {
            switch (how) {
                case "store" -> store(8);
                case "recurse" -> recurse(0);
                case "abort" -> giveUp();
                default -> readOften();
            }
        }

        public static void main(String[] args) {
            System.loadLibrary("Crashes");
            System.out.println(ProcessHandle.current().pid());
            misbehave(args[0]);
        }
    }

    private static Child.Result run(String how, String option) throws Exception {
        Child child = Child.java("-Djava.library.path=" + System.getProperty("test.nativepath"), "-Xbatch", option,
                "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED", "Crashes$Program", how);
        return child.under(List.of("prlimit", "--core=0")).run();
    }

    /** Returns the process's id. */
    private static String crash(String how, String option) throws Exception {
        return run(how, option).exits(128 + 6).mentions("at Crashes$Program.main(").out.trim();
    }

    private static void checkReport(String file, String... parts) throws Exception {
        String report = Files.readString(Path.of(file));
        for (String part : parts) {
            Check.contains(part, report);
        }
        Check.contains("\tat Crashes$Program.misbehave(Crashes.java:", report);
        Check.contains("\nMemory map:\n", report);
        Check.contains("\nNative frames:\n", report);
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            options();
        } else {
            reports();
        }
    }

    private static void reports() throws Exception {
        String id = crash("store", "-Dunused");
        checkReport("hs_err_pid" + id + ".log", "SIGSEGV", "libCrashes.so+0x", "Java_Crashes_store", "store(Native");

        id = crash("abort", "-Dunused");
        checkReport("hs_err_pid" + id + ".log", "SIGABRT", "Crashes.giveUp(Native");

        id = crash("recurse", "-XX:ErrorFile=the report %p");
        checkReport("the report " + id, "Java_Crashes_recurse", "Crashes.recurse(Native");

        Files.writeString(Path.of("taken"), "precious");
        crash("unsafe", "-XX:ErrorFile=taken");
        checkReport("taken.1", "Crashes$Program.read");
        Check.equal("precious", Files.readString(Path.of("taken")));
    }

    private static void options() throws Exception {
        String id = crash("store", "-XX:OnError=echo %p >first; cp hs_err_pid%p.log second");
        Check.equal(id, Files.readString(Path.of("first")).trim());
        checkReport("second", "SIGSEGV");

        Check.contains("\nMemory map:\n", run("store", "-XX:+ErrorFileToStdout").exits(128 + 6).out);
        String printed = run("store", "-XX:+SuppressFatalErrorMessage").exits(128 + 6).err;
        Check.that(!printed.contains("SIGSEGV"), "the crash is not reported");
        run("store", "-XX:-CreateCoredumpOnCrash").exits(1).mentions("SIGSEGV");
    }
}

/*
 * @test
 * @summary The VM works in a host that has taken its addresses, forks, locks its memory or has limits on it
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver Hosts
 */

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import support.Child;

public class Hosts {
    /** What hosts.c calls. */
    static class Guest {
        static int ofParent(int x) {
            return x + 1000;
        }

        static int ofChild(int x) {
            return x + 7777;
        }

        /** Returns how many elements of new arrays were not zero. */
        static int churn(int rounds) {
            int dirty = 0;
            for (int round = 0; round < rounds; round++) {
                long[][] rows = new long[200][];
                for (int i = 0; i < rows.length; i++) {
                    rows[i] = new long[10_000];
                    dirty += (int) Arrays.stream(rows[i]).filter(word -> word != 0).count();
                    Arrays.fill(rows[i], -1);
                }
                System.gc();
                rows = null;
                System.gc();
            }
            return dirty;
        }

        public static void main(String[] args) {
            for (int i = 0; i < Integer.parseInt(args[0]); i++) {
                Thread thread = new Thread(LockSupport::park);
                thread.setDaemon(true);
                thread.start();
            }
            System.out.println(churn(1));
        }
    }

    static Child.Result host(String... arguments) throws Exception {
        Path library = Path.of(System.getProperty("test.jdk"), "bin", "java").toRealPath().resolveSibling("libjvm.so");
        return Child.of(Path.of("./hosts"), arguments)
                .with("LIBRARY", library.toString())
                .with("CLASS_PATH_OPTION", "-Djava.class.path=" + Child.CLASS_PATH)
                .run();
    }

    static Child.Result limited(String limit, String... arguments) throws Exception {
        return Child.java(arguments).with("MALLOC_ARENA_MAX", "2").under(List.of("prlimit", limit)).run();
    }

    public static void main(String[] args) throws Exception {
        String include = "-I" + System.getProperty("compile.jdk") + "/include";
        String source = System.getProperty("test.src") + "/hosts.c";
        Child.of(Path.of("cc"), "-Wall", "-Werror", "-no-pie", include, include + "/linux", source, "-o", "hosts")
                .run().exits(0);

        // In mebibytes: the usual places of code, of metadata and of the heap, and then most of the first 2 GiB.
        host("map", "576", "577").prints("dirty 0");
        host("map", "1088", "1089").prints("dirty 0");
        host("map", "2304", "2305").prints("dirty 0");
        host("map", "176", "4096").prints("dirty 0");
        host("map", "16", "4096").exits(1).mentions("this process has taken them");
        host("fork").prints("parent 1001", "child 7778", "parent 1001", "child ended by 15");

        // Locking a whole process takes a right that most users lack. Locking a part of the heap has the same effect.
        host("lock").prints("dirty 0");

        limited("--as=" + (3L << 30), "Hosts$Guest", "1").prints("0");
        limited("--as=" + (4L << 30), "-Xmx64m", "Hosts$Guest", "500").prints("0");
        limited("--as=" + (8L << 30), "-Xmx6500m", "Hosts$Guest", "1").prints("0");
        limited("--as=" + (600 << 20), "-Xmx64m", "Hosts$Guest", "1").prints("0");
        limited("--data=" + (256 << 20), "Hosts$Guest", "20").prints("0");
    }
}

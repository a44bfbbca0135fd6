/*
 * @test
 * @summary The collector that never collects runs a program that fits, frees nothing, and ends one that does not fit
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @run driver Epsilon
 */

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import support.Check;
import support.Child;

public class Epsilon {
    public static void main(String[] args) throws Exception {
        allocate(8).exits(0).mentions("kept true, collections 0");
        Child.Result tooMuch = allocate(100).mentions("java.lang.OutOfMemoryError");
        Check.that(tooMuch.code != 0, "the program fails");
    }

    private static Child.Result allocate(int megabytes) throws Exception {
        return Child.java("-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xmx64m",
                Program.class.getName(), String.valueOf(megabytes)).run();
    }

    public static class Program {
        static volatile Object garbage;

        public static void main(String[] args) {
            WeakReference<Object> weak = new WeakReference<>(new Object());
            for (int i = 0; i < 1000 * Integer.parseInt(args[0]); i++) {
                garbage = new byte[1000];
            }
            System.gc();
            long collections = ManagementFactory.getGarbageCollectorMXBeans().get(0).getCollectionCount();
            System.out.println("kept " + !weak.refersTo(null) + ", collections " + collections);
        }
    }
}

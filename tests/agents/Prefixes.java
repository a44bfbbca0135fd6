/*
 * @test
 * @summary A native method that agents have wrapped is linked and registered under its old name
 * @library /lib
 * @build Probe
 * @run main/othervm/native Prefixes
 */

import java.lang.instrument.ClassFileTransformer;
import support.Check;
import support.Child;

public class Prefixes {
    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            String libraries = "-Djava.library.path=" + System.getProperty("test.nativepath");
            Child.java(libraries, "-javaagent:" + Probe.writeJar(), "Prefixes", "child").run().prints("done");
            return;
        }
        for (String prefix : new String[] {"first", "unused", "second"}) {
            ClassFileTransformer transformer = new ClassFileTransformer() {};
            Probe.instrumentation.addTransformer(transformer);
            Probe.instrumentation.setNativeMethodPrefix(transformer, prefix);
        }
        System.loadLibrary("Prefixes");
        Check.equal(111, linked(1));
        register();
        Check.equal(112, registered(1));
        Check.thrown(UnsatisfiedLinkError.class, Prefixes::firstunwrapped);
        System.out.println("done");
    }

    // These are as two agents would leave them.

    private static int linked(int value) {
        return firstlinked(value) + 100;
    }

    private static int firstlinked(int value) {
        return secondfirstlinked(value) + 10;
    }

    private static native int secondfirstlinked(int value);

    private static int registered(int value) {
        return firstregistered(value) + 100;
    }

    private static int firstregistered(int value) {
        return secondfirstregistered(value) + 10;
    }

    private static native int secondfirstregistered(int value);

    private static native void firstunwrapped();

    private static native void register();
}

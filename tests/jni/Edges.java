/*
 * @test
 * @summary Objects that were never constructed, names that are too long, and JNI in C's exit handlers
 * @library /lib
 * @modules java.base/jdk.internal.misc
 * @run main/othervm/native Edges
 */

import jdk.internal.misc.Unsafe;
import support.Check;
import support.Child;

@SuppressWarnings("restricted")
public class Edges {
    static {
        System.loadLibrary("Edges");
    }

    static native void unconstructedString();

    static native void reportAtExit();

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            reportAtExit();
            System.exit(0);
        }
        unconstructedString();
        Check.thrown(IllegalAccessException.class, () -> Unsafe.getUnsafe().allocateInstance(Class.class));
        Check.Action define = () -> Unsafe.getUnsafe().defineClass("z".repeat(65_536), new byte[9], 0, 9, null, null);
        Check.contains("exceeds maximum length", Check.thrown(NoClassDefFoundError.class, define).getMessage());
        String libraries = "-Djava.library.path=" + System.getProperty("java.library.path");
        Child.java(libraries, "Edges", "exit").run().prints("detached, and cannot attach");
    }
}

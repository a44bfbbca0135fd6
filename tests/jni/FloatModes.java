/*
 * @test id=calls
 * @summary Java code that native code calls has IEEE arithmetic, and the caller gets its own mode back
 * @library /lib
 * @run main/othervm/native FloatModes calls
 */

/*
 * @test id=leftovers
 * @summary A mode that a native method or a library's constructor leaves behind does not reach Java code
 * @comment HotSpot lets it through, unless it is given -XX:+RestoreMXCSROnJNICalls.
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run main/othervm/native FloatModes leftovers
 */

import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import support.Check;
import support.Child;

public class FloatModes {
    /** Values of MXCSR: flush subnormals to zero, round upwards, and trap on division by zero. */
    static final int[] MODES = {0x9fc0, 0x5f80, 0x1d80};

    static volatile double zero = 0;
    static volatile double three = 3;
    static volatile double least = Double.MIN_VALUE;

    /** Its initialiser is called through a native method of the JDK, which is trusted to keep the mode. */
    static class BelowTheLibrary {
        static {
            callBack(MODES[0]);
        }
    }

    static native void leave(int mode);

    static native void callBack(int mode);

    static native void attach(int mode);

    static void check() {
        Check.equal(0x3fd5555555555555L, Double.doubleToRawLongBits(1 / three));
        Check.equal(3, Double.doubleToRawLongBits(least * three));
        Check.that(Double.isInfinite(three / zero), "a division by zero gives infinity");
    }

    static void checkHereAndInNewThread() throws Exception {
        check();
        var task = new FutureTask<Void>(FloatModes::check, null);
        new Thread(task).start();
        task.get();
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("FloatModes");
        switch (args[0]) {
            case "calls" -> {
                for (int mode : MODES) {
                    callBack(mode);
                    attach(mode);
                }
                Class.forName("FloatModes$BelowTheLibrary");
            }
            case "leftovers" -> leftovers();
            default -> checkHereAndInNewThread();
        }
    }

    static void leftovers() throws Exception {
        for (int mode : MODES) {
            leave(mode);
            checkHereAndInNewThread();
        }
        String folder = System.getProperty("test.nativepath");
        Child child = Child.java("-Djava.library.path=" + folder, "FloatModes", "load").with("FLUSH_AT_LOAD", "1");
        child.run().exits(0);
        child.in(Path.of(folder)).with("LD_PRELOAD", "./libFloatModes.so").run().exits(0);
    }
}

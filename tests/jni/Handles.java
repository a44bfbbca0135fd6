/*
 * @test
 * @summary Local, global and weak references follow their objects, and keep them for as long as they should
 * @library /lib
 * @run main/othervm/native -Xmx32m Handles
 */

import support.Check;

public class Handles {
    static native void kinds(Object argument);

    static native void surviveCollection(String argument);

    static native void frames();

    static native void leaveFramePushed();

    static native void makeGarbage();

    static native void remember(Object object);

    static native void deleteGlobal();

    /** Returns the weak reference itself. */
    static native Object recall();

    public static void main(String[] args) {
        System.loadLibrary("Handles");
        kinds(new Object());
        surviveCollection(new String("argument"));
        leaveFramePushed();
        frames();
        makeGarbage();

        remember(new int[] {42});
        System.gc();
        Check.equal(new int[] {42}, recall());
        deleteGlobal();
        System.gc();
        Check.equal(null, recall());
    }
}

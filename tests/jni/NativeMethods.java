/*
 * @test
 * @summary Native methods are found by name or registered, and get and give values of every type
 * @library /lib
 * @run main/othervm/native NativeMethods
 */

import support.Check;

public class NativeMethods {
    static native boolean booleanOf(int bits);

    static native byte negate(byte value);

    static native char negate(char value);

    static native short negate(short value);

    static native int negate(int value);

    static native long negate(long value);

    static native float negate(float value);

    static native double negate(double value);

    static native Object first(Object[] items);

    static native Class<?> ownClass();

    native Object receiver();

    /** More integers and more floats than there are registers for, and an odd number of words on the stack. */
    native String describe(byte b, float f1, char c, double d1, short s, float f2, int i, double d2, long l, float f3,
            boolean z, double d3, String text, float f4, Object nothing, double d4, float f5, long last, double d5);

    static native int under_score();

    synchronized native boolean holdsOwnLock();

    static synchronized native boolean holdsClassLock();

    static native int recurse(int depth);

    static native void missing(int[] unused);

    static native int registered();

    static native int register(String name, String descriptor, int version);

    static native void unregister();

    static int callBack(int depth) {
        return recurse(depth);
    }

    static class Nested {
        static native int café();
    }

    public static void main(String[] args) {
        Check.thrown(UnsatisfiedLinkError.class, NativeMethods::under_score);
        System.loadLibrary("NativeMethods");
        // Often enough for the callers to be compiled.
        for (int i = 0; i < 10_000; i++) {
            passValues();
        }
        findNames();
        lock();
        overflow();
        registration();
    }

    private static void passValues() {
        Check.that(booleanOf(2) && !booleanOf(0) && !booleanOf(0x100), "a boolean is its low byte");
        Check.equal(-7, negate((byte) 7));
        Check.equal(0xFFFF, negate((char) 1));
        Check.equal(300, negate((short) -300));
        Check.equal(Integer.MIN_VALUE + 1, negate(Integer.MAX_VALUE));
        Check.equal(-(1L << 40), negate(1L << 40));
        Check.equal(-1.5, negate(1.5f));
        Check.equal(-0.0, negate(0.0));
        Check.equal("a", first(new Object[] {"a", "b"}));
        Check.equal(null, first(new Object[1]));
        Check.equal(NativeMethods.class, ownClass());

        NativeMethods object = new NativeMethods();
        Check.that(object.receiver() == object, "the receiver comes back");
        Check.equal("-1 65535 -3 4 5000000000 1 text null -6 | 1.5 2.5 3.5 4.5 5.5 | 0.25 1.25 2.25 3.25 4.25",
                object.describe((byte) -1, 1.5f, Character.MAX_VALUE, 0.25, (short) -3, 2.5f, 4, 1.25, 5_000_000_000L,
                        3.5f, true, 2.25, "text", 4.5f, null, 3.25, 5.5f, -6, 4.25));
    }

    private static void findNames() {
        Check.equal(1, under_score());
        Check.equal(2, Nested.café());
        Error error = Check.thrown(UnsatisfiedLinkError.class, () -> missing(null));
        Check.equal("'void NativeMethods.missing(int[])'", error.getMessage());
    }

    private static void lock() {
        NativeMethods object = new NativeMethods();
        Check.that(object.holdsOwnLock() && holdsClassLock(), "a synchronized method has its lock");
        Check.that(!Thread.holdsLock(object) && !Thread.holdsLock(NativeMethods.class), "and gives it up");
    }

    private static void overflow() {
        Check.thrown(StackOverflowError.class, () -> recurse(Integer.MAX_VALUE));
        Check.equal(20, recurse(20));
    }

    private static void registration() {
        Check.thrown(UnsatisfiedLinkError.class, NativeMethods::registered);
        for (int version = 1; version <= 2; version++) {
            Check.equal(0, register("registered", "()I", version));
            for (int i = 0; i < 20_000; i++) {
                Check.equal(version, registered());
            }
        }
        Error error = Check.thrown(NoSuchMethodError.class, () -> register("registered", "()J", 1));
        Check.equal("Method 'long NativeMethods.registered()' name or signature does not match", error.getMessage());
        error = Check.thrown(NoSuchMethodError.class, () -> register("callBack", "(I)I", 1));
        Check.equal("Method 'int NativeMethods.callBack(int)' is not declared as native", error.getMessage());

        unregister();
        Check.thrown(UnsatisfiedLinkError.class, NativeMethods::registered);
        Check.equal(1, under_score());
    }
}

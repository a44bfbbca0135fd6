/*
 * @test
 * @summary C reads and writes fields, arrays, strings and direct buffers
 * @library /lib
 * @run main/othervm/native Data
 */

import java.nio.ByteBuffer;
import java.util.List;
import support.Check;

public class Data {
    static boolean staticBoolean;
    static byte staticByte;
    static char staticChar;
    static short staticShort;
    static int staticInt;
    static volatile long staticLong;
    static float staticFloat;
    static double staticDouble;
    static Object staticObject;

    boolean ownBoolean;
    byte ownByte;
    char ownChar;
    short ownShort;
    volatile int ownInt;
    long ownLong;
    float ownFloat;
    double ownDouble;
    Object ownObject;

    static class Heir extends Data {}

    native void setFields();

    static native void primitiveArrays();

    static native void objectArrays();

    static native void store(Object[] array, int index, Object value);

    static native void readRegion(int[] array, int start, int length);

    static native void addCritically(int[] sums, int[] addends);

    static native void strings(String latin1, String wide);

    static native String copy(String text, boolean throughUtf);

    static native ByteBuffer wrapNativeBytes();

    static native void inspectBuffers(ByteBuffer wrapped, ByteBuffer slice, ByteBuffer onHeap);

    public static void main(String[] args) throws Exception {
        System.loadLibrary("Data");
        fields();
        arrays();
        criticalAccessDuringCollections();

        strings("caf\u00e9\0", "\u20ac\ud83d\ude00");
        for (String text : List.of("", "plain", "caf\u00e9\0", "\u20ac\ud83d\ude00", "lone \ud800")) {
            Check.equal(text, copy(text, false));
            Check.equal(text, copy(text, true));
        }

        ByteBuffer wrapped = wrapNativeBytes();
        Check.that(wrapped.isDirect(), "the buffer is direct");
        Check.equal(0x01020304, wrapped.getInt(0));
        inspectBuffers(wrapped.put(7, (byte) 99), wrapped.slice(2, 3), ByteBuffer.allocate(8));
    }

    private static void fields() {
        Data data = new Heir();
        data.setFields();
        List<Object> expected = List.of(true, (byte) -2, '\uFFF0', (short) -4, -5, 1L << 40, 1.5f, 0.1, data);
        Check.equal(expected, List.of(data.ownBoolean, data.ownByte, data.ownChar, data.ownShort, data.ownInt,
                data.ownLong, data.ownFloat, data.ownDouble, data.ownObject));
        Check.equal(expected, List.of(staticBoolean, staticByte, staticChar, staticShort, staticInt,
                staticLong, staticFloat, staticDouble, staticObject));
    }

    private static void arrays() {
        primitiveArrays();
        objectArrays();
        Exception mismatch = Check.thrown(ArrayStoreException.class, () -> store(new String[2][], 1, "text"));
        Check.equal("type mismatch: can not store java.lang.String to java.lang.String[1][]", mismatch.getMessage());
        outOfBounds("Index 2 out of bounds for length 2", () -> store(new String[2], 2, null));
        outOfBounds("Array region 3..5 out of bounds for length 4", () -> readRegion(new int[4], 3, 2));
        outOfBounds("Array region -1..0 out of bounds for length 4", () -> readRegion(new int[4], -1, 1));
        outOfBounds("Length -1 is negative", () -> readRegion(new int[4], 0, -1));
        readRegion(new int[4], 4, 0);
    }

    private static void outOfBounds(String message, Check.Action action) {
        Check.equal(message, Check.thrown(ArrayIndexOutOfBoundsException.class, action).getMessage());
    }

    private static void criticalAccessDuringCollections() throws InterruptedException {
        Thread collector = new Thread(() -> {
            for (int i = 0; i < 10; i++) {
                System.gc();
            }
        });
        collector.start();
        do {
            int[] sums = {1, 2, 3};
            addCritically(sums, new int[] {10, 20, 30});
            Check.equal(new int[] {11, 22, 33}, sums);
        } while (collector.isAlive());
        collector.join();
    }
}

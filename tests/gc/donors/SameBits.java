/*
 * @test
 * @summary Each tier, the runtime and a donor buffer make objects with the same bits, at the start and later
 * @requires java.vm.name ~= ".*bromo.*" & vm.opt.StressGC == null
 * @library /lib
 * @modules java.base/jdk.internal.misc
 * @build Donors
 * @run main/othervm/native -Xint SameBits
 * @run main/othervm/native -Xmixed -XX:-UseOptimizer -XX:BaselineThreshold=0 SameBits
 * @run main/othervm/native -Xmixed -XX:+UseOptimizer -Xbatch SameBits
 */

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.concurrent.Callable;
import jdk.internal.misc.Unsafe;
import support.Check;

public class SameBits {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final int LENGTH = 5;

    static class Sample {
        long wide;
        Object reference;
        byte narrow;
    }

    static Object escaped;

    static Object instance() {
        return new Sample();
    }

    static Object ints() {
        return new int[LENGTH];
    }

    static Object strings() {
        return new String[LENGTH];
    }

    static Object donated(Class<?> type) {
        Object[] table = new Object[1];
        Donors.allocate(table, type, LENGTH);
        return table[0];
    }

    /** All the words of a new object. A collection beforehand keeps the next from ageing it. */
    static String bits(Callable<Object> maker, int size) throws Exception {
        System.gc();
        Object object = maker.call();
        long[] words = new long[size / Long.BYTES];
        for (int i = 0; i < words.length; i++) {
            words[i] = UNSAFE.getLong(object, (long) i * Long.BYTES);
        }
        return Arrays.toString(words);
    }

    static String agreedBits(Class<?> type, int size, Callable<Object> bytecode) throws Exception {
        String bits = bits(bytecode, size);
        Check.equal(bits, bits(() -> donated(type), size));
        Callable<Object> runtime = type.isArray()
                ? () -> Array.newInstance(type.componentType(), LENGTH)
                : () -> UNSAFE.allocateInstance(type);
        Check.equal(bits, bits(runtime, size));
        return bits;
    }

    static String allBits() throws Exception {
        return agreedBits(Sample.class, 24, SameBits::instance)
                + agreedBits(int[].class, 40, SameBits::ints)
                + agreedBits(String[].class, 40, SameBits::strings);
    }

    public static void main(String[] args) throws Exception {
        String atStart = allBits();
        // Makes the methods hot, and leaves hashes, locks and ages in the memory that later objects reuse.
        for (int i = 0; i < 200_000; i++) {
            for (Object object : new Object[] {instance(), ints(), strings()}) {
                synchronized (object) {
                    escaped = object.hashCode() == 0 ? null : object;
                }
            }
        }
        Check.equal(atStart, allBits());
    }
}

/*
 * @test
 * @summary The hash codes of arrays and strings of every small length, in optimised code
 * @library /lib
 * @run main/othervm -Xbatch ArrayHashes
 */

import java.util.Arrays;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import support.Check;

public class ArrayHashes {
    static int hash(int first, int length, IntUnaryOperator item) {
        int hash = first;
        for (int i = 0; i < length; i++) {
            hash = 31 * hash + item.applyAsInt(i);
        }
        return hash;
    }

    static void check(int[] ints) {
        int length = ints.length;
        byte[] bytes = new byte[length];
        short[] shorts = new short[length];
        char[] chars = new char[length];
        char[] latin1 = new char[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) ints[i];
            shorts[i] = (short) ints[i];
            chars[i] = (char) ints[i];
            latin1[i] = (char) (ints[i] & 0xff);
        }
        Check.equal(hash(1, length, i -> ints[i]), Arrays.hashCode(ints));
        Check.equal(hash(1, length, i -> bytes[i]), Arrays.hashCode(bytes));
        Check.equal(hash(1, length, i -> shorts[i]), Arrays.hashCode(shorts));
        Check.equal(hash(1, length, i -> chars[i]), Arrays.hashCode(chars));
        Check.equal(hash(0, length, i -> chars[i]), new String(chars).hashCode());
        Check.equal(hash(0, length, i -> latin1[i]), new String(latin1).hashCode());
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        for (int i = 0; i < 6_000; i++) {
            check(random.ints(i % 110).toArray());
        }
    }
}

/*
 * @test
 * @summary Copies of a few elements, whose count is a constant, within one array and in either direction
 * @library /lib
 * @run main/othervm -Xbatch ShortCopies
 */

import support.Check;

public class ShortCopies {
    static final int LENGTH = 24;

    static void copy(byte[] bytes, char[] chars, int from, int to, int count) {
        System.arraycopy(bytes, from, bytes, to, count);
        System.arraycopy(chars, from, chars, to, count);
    }

    static int copySome(byte[] bytes, char[] chars, int from, int to, int choice) {
        switch (choice) {
            case 0 -> copy(bytes, chars, from, to, 0);
            case 1 -> copy(bytes, chars, from, to, 1);
            case 2 -> copy(bytes, chars, from, to, 3);
            case 3 -> copy(bytes, chars, from, to, 7);
            case 4 -> copy(bytes, chars, from, to, 15);
            default -> copy(bytes, chars, from, to, 16);
        }
        return new int[] {0, 1, 3, 7, 15, 16}[choice];
    }

    public static void main(String[] args) {
        byte[] bytes = new byte[LENGTH];
        char[] chars = new char[LENGTH];
        for (int round = 0; round < 60_000; round++) {
            for (int index = 0; index < LENGTH; index++) {
                bytes[index] = (byte) -index;
                chars[index] = (char) -index;
            }
            int from = round % 7;
            int to = round % 5;
            int count = copySome(bytes, chars, from, to, round % 6);
            for (int index = 0; index < LENGTH; index++) {
                int origin = index >= to && index < to + count ? index - to + from : index;
                Check.equal((byte) -origin, bytes[index]);
                Check.equal((char) -origin, chars[index]);
            }
        }
    }
}

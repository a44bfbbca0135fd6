/*
 * @test
 * @summary Searching, widening and narrowing of texts that are long enough for the widest loops, at every place
 * @library /lib
 * @run main/othervm -Xbatch LongTexts
 */

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import support.Check;

public class LongTexts {
    static void check(int length, int place, char usual, char odd) {
        char[] chars = new char[length];
        for (int index = 0; index < length; index++) {
            chars[index] = (char) (usual + index % 23);
        }
        chars[place] = odd;
        String text = new String(chars);
        Check.equal(place, text.indexOf(odd));
        Check.equal(-1, text.indexOf(odd, place + 1));
        Check.equal(-1, Arrays.mismatch(chars, text.toCharArray()));
        byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);
        for (int index = 0; index < length; index++) {
            if (bytes[index] != (byte) (chars[index] > 0xff ? '?' : chars[index])) {
                throw new AssertionError("byte " + index + " of " + text);
            }
        }
    }

    public static void main(String[] args) {
        for (int length = 120; length < 420; length += 13) {
            for (int place = 0; place < length; place++) {
                check(length, place, 'a', '\u00e9');
                check(length, place, 'a', '\u0161');
                check(length, place, '\u03b1', '!');
            }
        }
    }
}

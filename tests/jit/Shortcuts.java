/*
 * @test
 * @summary Boxes that were never made, unrolled loops at the ends of the int range, arrays of arrays, clocks,
 *     searches in strings, and clones
 * @library /lib
 * @build Shortcuts
 * @run driver support.Transcript -Xbatch Shortcuts
 * @run driver support.Transcript -Xbatch -XX:+IgnoreUnrecognizedVMOptions -XX:StressDeopt=53 Shortcuts
 */

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.Random;
import java.util.function.LongSupplier;

public class Shortcuts {
    static final Random random = new Random(1);
    static final int ROUNDS = 30_000;

    static void check(String name, LongSupplier round) {
        long hash = 0;
        for (int i = 0; i < ROUNDS; i++) {
            hash = hash * 31 + round.getAsLong();
        }
        System.out.println(name + ": " + Long.toHexString(hash));
    }

    /** The boxes are needed only on a path that is first taken when the code is hot. */
    static String identities(long number, boolean look) {
        Integer narrow = (int) number;
        Long wide = number;
        if (look) {
            return narrow + " " + (narrow == Integer.valueOf((int) number)) + " " + (wide == Long.valueOf(number));
        }
        return narrow + wide > 0 ? "" : "-";
    }

    static long stepping(int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) {
            sum = sum * 3 + i;
        }
        for (int i = to; i > from; i--) {
            sum = sum * 5 ^ i;
        }
        return sum;
    }

    static int sum(int... terms) {
        int sum = 0;
        for (int i = terms.length - 1; i >= 0; i -= 2) {
            sum = sum * 7 + terms[i];
        }
        return sum;
    }

    /** A negative length throws even where no row would have it. */
    static int grid(int planes, int rows, int columns) {
        try {
            long[][][] grid = new long[planes][rows][columns];
            if (planes * rows * columns > 0) {
                grid[planes - 1][0][columns - 1] = 7;
            }
            return Arrays.deepHashCode(grid) + Arrays.deepHashCode(new String[planes][rows][]);
        } catch (NegativeArraySizeException e) {
            return e.getMessage().hashCode();
        }
    }

    static String letters(int length, char first) {
        char[] letters = new char[length];
        for (int i = 0; i < length; i++) {
            letters[i] = (char) (first + random.nextInt(3));
        }
        return new String(letters);
    }

    /** The string is not allocated until after a loop, and its final fields are then set by a call. */
    static int decodedLength(String text) {
        int length = 0;
        for (int i = 0; i < 12; i++) {
            length += new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).length();
        }
        return length;
    }

    static class Base implements Cloneable {
        long number = random.nextLong();
        Object text = letters(3, 'a');

        Base copy() {
            try {
                return (Base) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static class Derived extends Base {
        byte extra = (byte) number;
    }

    public static void main(String[] args) {
        check("boxes", () -> identities(random.nextInt(600) - 300, false).length());
        System.out.println(identities(127, true));
        for (long number : new long[] {-129, -128, 128, (1L << 32) + 5}) {
            System.out.println(identities(number, true));
        }
        check("cached", () -> {
            long number = random.nextInt(600) - 300 + (random.nextBoolean() ? 0 : 1L << 32);
            Object[] boxes = {number, number, (int) number, (int) number};
            return boxes[0].hashCode() + (boxes[0] == boxes[1] ? 1 : 0) + (boxes[2] == boxes[3] ? 2 : 0);
        });

        check("loops", () -> {
            int length = random.nextInt(40);
            return stepping(-20, length) + stepping(Integer.MIN_VALUE, Integer.MIN_VALUE + length)
                    + stepping(Integer.MAX_VALUE - length, Integer.MAX_VALUE) + sum(length, 2, 3) + sum(4, length);
        });
        check("rows", () -> {
            int[][] rows = new int[3][random.nextInt(4) + 1];
            rows[1][0] = 5;
            return rows[0][0] + rows[1][0] + rows[2].length;
        });
        check("grids", () -> grid(random.nextInt(4), random.nextInt(4), random.nextInt(4)));
        check("negative grids", () -> grid(random.nextInt(9) - 1, random.nextInt(9) - 1, random.nextInt(9) - 1));
        check("clocks", () -> {
            long before = System.nanoTime();
            long skew = System.currentTimeMillis() - Instant.now().toEpochMilli();
            return (System.nanoTime() >= before ? 1 : 0) + (Math.abs(skew) < 60_000 ? 2 : 0);
        });
        check("Latin-1", () -> {
            String text = letters(random.nextInt(90), '\u00fd');
            return text.indexOf(letters(1 + random.nextInt(5), '\u00fd'), random.nextInt(40)) * 100
                    + text.indexOf(0xfc + random.nextInt(6), random.nextInt(90));
        });
        check("UTF-16", () -> {
            String text = letters(random.nextInt(60), '\u00ff');
            return text.indexOf(0xfe + random.nextInt(5), random.nextInt(60));
        });
        check("late constructor", () -> decodedLength("gr\u00fc\u00dfe".repeat(1 + random.nextInt(3))));
        check("clones", () -> {
            Base copy = (random.nextBoolean() ? new Base() : new Derived()).copy();
            return copy.number + copy.text.hashCode() + (copy instanceof Derived derived ? derived.extra : 0);
        });
    }
}

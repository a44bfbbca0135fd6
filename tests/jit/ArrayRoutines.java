/*
 * @test
 * @summary Comparing, searching, hashing, shifting, sorting, swapping and remainders give the same results
 *     cold and hot, at every length and offset
 * @requires vm.compMode != "Xint" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @build Routines ArrayRoutines
 * @run driver support.Transcript -Xbatch ArrayRoutines
 */

/*
 * @test id=narrow
 * @summary The same without AVX-512, and with nothing beyond SSE2
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @build Routines ArrayRoutines
 * @run driver support.Transcript -Xbatch -XX:UseAVX=2 ArrayRoutines
 * @run driver support.Transcript -Xbatch -XX:-UseCPUFeatures ArrayRoutines
 */

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Random;

public class ArrayRoutines {
    static final double[] EDGES = {
        0.0, -0.0, 1, -1, 0.1, 360, 0x1p53, 0x1p53 - 1, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE,
        Float.MIN_VALUE, Float.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN,
    };

    static String ending(Random random) {
        return Routines.letters(random, random.nextInt(3), "a\u00e9\u0161\u01e9");
    }

    static void strings() throws Exception {
        Routines.check("compareTo", 20_000, random -> {
            String start = Routines.letters(random, random.nextInt(1 << random.nextInt(9)), "a\u00e9");
            String one = start + ending(random) + start;
            String other = start + ending(random) + start + ending(random);
            return 31 * one.compareTo(other) + other.compareTo(one);
        });
        for (String alphabet : new String[] {"ab\u0000", "abcdefg\u00e9", "abcdefg\u0161"}) {
            Routines.check("indexOf", 20_000, random -> {
                String text = Routines.letters(random, random.nextInt(1 << random.nextInt(10)), alphabet);
                String pattern = Routines.letters(random, 1 + random.nextInt(4), alphabet);
                return 31 * text.indexOf(pattern) + text.indexOf(pattern, random.nextInt(text.length() + 1));
            });
        }
        for (String alphabet : new String[] {"abc", "ab\u0161"}) {
            Routines.check("indexOf a character", 20_000, random -> {
                String before = Routines.letters(random, random.nextInt(400), alphabet);
                String text = before + (random.nextBoolean() ? "\u00e9" : "") + before;
                return text.indexOf(0xe9, random.nextInt(40));
            });
        }
        Routines.check("hashCode", 8000, random -> {
            int length = random.nextInt(300);
            String text = Routines.letters(random, length, random.nextBoolean() ? "a\u00e9" : "a\uf161");
            int ofArrays = Arrays.hashCode(Routines.bytes(random, length)) + Arrays.hashCode(text.toCharArray());
            short[] shorts = new short[length];
            ByteBuffer.wrap(Routines.bytes(random, 2 * length)).asShortBuffer().get(shorts);
            ofArrays += Arrays.hashCode(shorts) + Arrays.hashCode(random.longs(length).toArray());
            return text.hashCode() + ofArrays + Arrays.hashCode(random.ints(length).toArray());
        });
    }

    static void missingArrays() throws Exception {
        Routines.check("hashCode of null", 20_000, random -> {
            return Arrays.hashCode(random.nextInt(15_000) == 0 ? null : new long[] {random.nextLong()});
        });
    }

    static void shifts() throws Exception {
        Routines.check("shifts", 10_000, random -> {
            BigInteger number = new BigInteger(Routines.bytes(random, 1 + random.nextInt(300)));
            int bits = random.nextInt(100);
            return number.shiftLeft(bits).hashCode() + 31 * number.shiftRight(bits).hashCode();
        });
        // Squaring and the set-up of an exponentiation shift in place.
        Routines.check("shifts in place", 4000, random -> {
            BigInteger number = new BigInteger(700 + random.nextInt(900), random);
            BigInteger modulus = new BigInteger(600 + random.nextInt(600), random).setBit(0);
            return number.multiply(number).hashCode() + number.modPow(BigInteger.valueOf(3), modulus).hashCode();
        });
    }

    /** Anything from distinct keys to a few, or the extremes alone. */
    static long[] keys(Random random) {
        long[] keys = new long[random.nextInt(1 << random.nextInt(12))];
        int dropped = random.nextInt(64);
        boolean isExtreme = random.nextInt(8) == 0;
        for (int i = 0; i < keys.length; i++) {
            keys[i] = isExtreme ? Long.MAX_VALUE + (random.nextInt(4) - 1) : random.nextLong() >> dropped;
        }
        return keys;
    }

    static void sorting() throws Exception {
        Routines.check("sort longs", 5000, random -> {
            long[] keys = keys(random);
            Arrays.sort(keys, random.nextInt(keys.length / 4 + 1), keys.length - random.nextInt(keys.length / 4 + 1));
            return Arrays.hashCode(keys);
        });
        Routines.check("sort ints", 5000, random -> {
            int[] keys = Arrays.stream(keys(random)).mapToInt(key -> (int) (key >> 32)).toArray();
            Arrays.sort(keys, random.nextInt(keys.length / 4 + 1), keys.length - random.nextInt(keys.length / 4 + 1));
            return Arrays.hashCode(keys);
        });
        Routines.check("sort doubles", 5000, random -> {
            double[] keys = Arrays.stream(keys(random)).mapToDouble(ArrayRoutines::real).toArray();
            Arrays.sort(keys);
            return Arrays.hashCode(keys);
        });
        Routines.check("sort floats", 5000, random -> {
            long[] bits = keys(random);
            float[] keys = new float[bits.length];
            for (int index = 0; index < keys.length; index++) {
                keys[index] = (float) real(bits[index]);
            }
            Arrays.sort(keys);
            return Arrays.hashCode(keys);
        });
    }

    static double real(long key) {
        double[] special = {-0.0, 0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY};
        int choice = Math.floorMod(key, 41);
        return choice < special.length ? special[choice] : key / 3.0;
    }

    static void swapping() throws Exception {
        ByteBuffer direct = ByteBuffer.allocateDirect(1000);
        Routines.check("swapped copies", 8000, random -> {
            direct.clear().put(Routines.bytes(random, 1000)).position(random.nextInt(9));
            short[] shorts = new short[random.nextInt(300)];
            long[] longs = new long[random.nextInt(100)];
            direct.asShortBuffer().get(shorts);
            direct.asLongBuffer().get(longs);
            direct.asIntBuffer().put(random.ints(random.nextInt(200)).toArray());
            return Arrays.hashCode(shorts) + Arrays.hashCode(longs) + direct.hashCode();
        });
        Routines.check("swapped copies that overlap", 8000, random -> {
            direct.clear().put(Routines.bytes(random, 1000));
            int length = 16 + random.nextInt(150);
            IntBuffer source = direct.slice(4 * random.nextInt(20), 4 * length).asIntBuffer();
            direct.slice(4 * random.nextInt(20), 4 * length).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(source);
            return direct.clear().hashCode();
        });
    }

    static double number(Random random) {
        return switch (random.nextInt(4)) {
            case 0 -> EDGES[random.nextInt(EDGES.length)];
            case 1 -> Double.longBitsToDouble(random.nextLong());
            default -> Math.scalb(random.nextDouble() - 0.5, random.nextInt(70));
        };
    }

    static void remainders() throws Exception {
        Routines.check("remainders", 200_000, random -> {
            double divisor = number(random);
            // Just short of a multiple, the quotient rounds up.
            double multiple = divisor * (random.nextLong() >> random.nextInt(64));
            double dividend = random.nextBoolean() ? number(random) : Math.nextAfter(multiple, 0);
            return Double.hashCode(dividend % divisor) + Float.hashCode((float) dividend % (float) divisor);
        });
    }

    public static void main(String[] args) throws Exception {
        strings();
        missingArrays();
        shifts();
        sorting();
        swapping();
        remainders();
    }
}

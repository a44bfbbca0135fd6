/*
 * @test
 * @summary Library methods a JIT replaces with its own code, at every short length and at the edges of their
 *     arguments, cold and hot
 * @library /lib
 * @build Intrinsics
 * @run driver support.Transcript Intrinsics
 */

/*
 * @test id=sse2
 * @summary The same on a processor with nothing beyond SSE2
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @build Intrinsics
 * @run driver support.Transcript -Xbatch -XX:-UseCPUFeatures Intrinsics
 */

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;

public class Intrinsics {
    static final long[] EDGES = {0, 1, -1, 2, 63, 64, 0x80, 0xFFFF, 46341, 1L << 31, -(1L << 31), (1L << 31) - 1,
            1L << 32, 3037000500L, 0x0123456789ABCDEFL, Long.MIN_VALUE, Long.MAX_VALUE};
    static final double[] REALS = {0.0, -0.0, 0.5, -0.5, 0.49999999999999994, 1.5, 2.5, -2.5, 4503599627370497.0, 1e19,
            -1e300, Double.MIN_VALUE, 1 / 0.0, -1 / 0.0, Double.NaN};
    static final int[] NEEDLES = {'a', 0, 0xE9, 0xFF, 0x1E9, 0xE900, -23, 0x1F600, 0xD83D};
    static final List<String> TEXTS = new ArrayList<>();
    static long h;

    static void mix(long v) {
        h = (h ^ v) * 0x9E3779B97F4A7C15L;
        h ^= h >>> 31;
    }

    static void real(double v) {
        mix(Double.doubleToLongBits(v));
    }

    static void mix(boolean v) {
        mix(v ? 1 : 2);
    }

    static void bits() {
        for (long l : EDGES) {
            int i = (int) l;
            mix(Integer.numberOfLeadingZeros(i));
            mix(Integer.numberOfTrailingZeros(i));
            mix(Integer.bitCount(i));
            mix(Integer.reverseBytes(i));
            mix(Integer.reverse(i));
            mix(Long.numberOfLeadingZeros(l));
            mix(Long.numberOfTrailingZeros(l));
            mix(Long.bitCount(l));
            mix(Long.reverseBytes(l));
            mix(Math.abs(l));
            mix(Math.abs(i));
            mix(Short.reverseBytes((short) i));
            mix(Character.reverseBytes((char) i));
            mix(Integer.rotateLeft(0x80000003, i));
            mix(Long.rotateRight(-5, i));
        }
    }

    static void wide() {
        for (long a : EDGES) {
            for (long b : EDGES) {
                mix(Math.multiplyHigh(a, b));
                mix(Long.compareUnsigned(a, b));
                mix(Integer.compareUnsigned((int) a, (int) b));
                mix(Math.min(a, b));
                mix(Math.max((int) a, (int) b));
                if ((int) b != 0) {
                    mix(Long.divideUnsigned(a, b));
                    mix(Integer.remainderUnsigned((int) a, (int) b));
                    mix(Math.floorMod(a, b));
                }
            }
        }
    }

    static void exact() {
        for (long a : EDGES) {
            for (int k = 0; k < EDGES.length; k += 4) {
                for (int op = 0; op < 6; op++) {
                    long b = EDGES[k];
                    try {
                        mix(switch (op) {
                            case 0 -> Math.addExact(a, b);
                            case 1 -> Math.subtractExact((int) b, (int) a);
                            case 2 -> Math.multiplyExact(a, a);
                            case 3 -> Math.multiplyExact((int) a, (int) a);
                            case 4 -> Math.negateExact(a);
                            default -> Math.incrementExact((int) a);
                        });
                    } catch (ArithmeticException e) {
                        mix(op);
                    }
                }
            }
        }
    }

    static void reals() {
        for (double a : REALS) {
            float f = (float) a;
            real(Math.sqrt(a));
            real(Math.floor(a));
            real(Math.ceil(a));
            real(Math.rint(a));
            real(Math.abs(a));
            real(Math.signum(f));
            mix(Math.round(a));
            mix(Math.round(f));
            mix(Float.floatToIntBits(f * 0));
            mix(Double.isInfinite(a));
            mix(Float.isFinite(f));
            real(Math.pow(a, 0));
            real(Math.pow(a, 1));
            if (a == 0 || Double.isInfinite(a)) {
                real(Math.pow(a, 0.5));
                real(Math.pow(a, -1));
                real(Math.sin(a));
                real(Math.log(a));
                real(Math.exp(a));
            }
            for (double b : REALS) {
                real(Math.min(a, b));
                real(Math.max(f, (float) b));
                if (b == b) {
                    real(Math.copySign(a, b));
                }
                mix(Double.compare(a, b));
            }
        }
    }

    static void search() {
        for (String s : TEXTS) {
            for (int c : NEEDLES) {
                mix(s.indexOf(c));
                mix(s.indexOf(c, s.length() - 1));
            }
            mix(s.indexOf("a\u00e9"));
            mix(s.indexOf("\0"));
            mix(s.indexOf("", 99));
            mix(s.indexOf("a\u01e9", -4));
            mix(s.indexOf("aaaaaaaaaaaaaaaaa\u00ff"));
            mix(s.indexOf(s));
        }
        for (int c : NEEDLES) {
            mix("x\u00e9\u00ff".indexOf(c));
        }
        mix("\u00b5".indexOf('\u00b5'));
    }

    static void compare() {
        for (int i = 0; i < TEXTS.size(); i++) {
            for (int step : new int[] {0, 1, 2, 7}) {
                String a = TEXTS.get(i);
                String b = new String(TEXTS.get((i + step) % TEXTS.size()).toCharArray());
                mix(a.compareTo(b));
                mix(a.equals(b));
                mix(b.hashCode());
            }
        }
    }

    static void encode() {
        for (String s : TEXTS) {
            byte[] utf = s.getBytes(StandardCharsets.UTF_8);
            mix(Arrays.hashCode(utf));
            mix(Arrays.hashCode(s.getBytes(StandardCharsets.ISO_8859_1)));
            mix(new String(utf, StandardCharsets.US_ASCII).hashCode());
            mix(new StringBuilder()
                            .append(Integer.MIN_VALUE)
                            .append(s)
                            .append((String) null)
                            .append('\u0100')
                            .toString()
                            .hashCode());
        }
    }

    static void arrays() {
        for (int n = 0; n < 40; n++) {
            byte[] b = new byte[n + 3];
            long[] l = new long[n + 3];
            for (int i = 0; i < b.length; i++) {
                l[i] = b[i] = (byte) (i * 37);
            }
            byte[] before = b.clone();
            System.arraycopy(b, n & 1, b, 2 - (n & 2), n);
            System.arraycopy(l, 2 - (n & 2), l, n & 1, n);
            mix(Arrays.mismatch(b, before));
            mix(Arrays.compare(b, before));
            mix(Arrays.equals(b, before));
            mix(Arrays.hashCode(Arrays.copyOfRange(l, 1, n + 6)));
            Arrays.fill(b, 1, n + 1, (byte) -1);
            CRC32 crc = new CRC32();
            crc.update(b, 1, n + 2);
            mix(crc.getValue());
        }
    }

    static void test(String label, int rounds, Runnable r) {
        h = 0;
        r.run();
        long cold = h;
        int changed = 0;
        for (int i = 0; i < rounds; i++) {
            h = 0;
            r.run();
            if (h != cold) {
                changed++;
            }
        }
        System.out.println(label + ": " + Long.toHexString(cold) + ", changed when hot " + changed);
    }

    public static void main(String[] args) {
        for (int n : new int[] {0, 1, 6, 7, 8, 14, 15, 16, 17, 31, 32, 33, 64}) {
            for (String last : List.of("", "\0", "\u00e9", "\u00ff", "\u01e9", "\ue900", "\ud83d\ude00")) {
                TEXTS.add("a".repeat(n) + last);
            }
        }
        test("bit counting", 10_000, Intrinsics::bits);
        test("wide and unsigned", 2000, Intrinsics::wide);
        test("exact arithmetic", 500, Intrinsics::exact);
        test("rounding, min and max", 3000, Intrinsics::reals);
        test("string search", 600, Intrinsics::search);
        test("string comparison", 400, Intrinsics::compare);
        test("encoding and building", 400, Intrinsics::encode);
        test("arrays", 1000, Intrinsics::arrays);
        System.out.println("fused multiply-add: " + Math.fma(0.1, 10.0, -1.0) + " " + Math.fma(-0.0f, 0.0f, -0.0f));
    }
}

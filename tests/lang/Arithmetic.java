/*
 * @test
 * @summary Integer and floating-point bytecodes at their edges, once cold and once after the same methods have run
 *     hot
 * @library /lib
 * @build Arithmetic
 * @run driver support.Transcript Arithmetic
 */

public class Arithmetic {
    static final int[] INTS = {0, 1, -1, 2, -2, 3, 7, -7, 31, 32, 33, 63, 64, 127, 128, -129, 255, 32768, 65535,
            16777217, 1 << 30, Integer.MAX_VALUE, Integer.MIN_VALUE, Integer.MIN_VALUE + 1};
    static final long[] LONGS = {0, 1, -1, 3, -10, 63, 64, 65, 1L << 31, 1L << 32, 0xFFFFFFFFL, (1L << 53) + 1,
            (1L << 62) + (1L << 38) + 1, Long.MAX_VALUE, Long.MIN_VALUE, Long.MIN_VALUE + 1};
    static final double[] DOUBLES = {0.0, -0.0, 0.5, -0.9, 1, -1, 2.5, 1e-320, 1e-45, 2147483647.5, -2147483648.9,
            4294967296.0, 9.3e18, -9.3e18, 3.4028235677973366e38, Double.MIN_VALUE, Double.MAX_VALUE,
            Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN};
    static final String[] INT_OPS =
            "add sub mul div rem shl shr ushr neg narrow div7 rem7 div8 rem8 div-4 divMin div-1 rem-1 compare".split(
                    " ");
    static final String[] FLOAT_OPS =
            "add sub mul div rem neg zeroMinus plusZero timesZero selfMinus div3 toInt toLong toOther compare".split(
                    " ");

    static int intOp(int op, int a, int b) {
        return switch (op) {
            case 0 -> a + b;
            case 1 -> a - b;
            case 2 -> a* b;
            case 3 -> b == 0 ? 0 : a / b;
            case 4 -> b == 0 ? 0 : a % b;
            case 5 -> a << b;
            case 6 -> a >> b;
            case 7 -> a >>> b;
            case 8 -> -a;
            case 9 -> (byte) a + 3 * (char) b + 5 * (short) a;
            case 10 -> a / 7;
            case 11 -> a % 7;
            case 12 -> a / 8;
            case 13 -> a % 8;
            case 14 -> a / -4;
            case 15 -> a / Integer.MIN_VALUE;
            case 16 -> a / -1;
            case 17 -> a % -1;
            default ->
                (a < b ? 1 : 0) | (a - b < 0 ? 2 : 0) | (a + 1 > a ? 4 : 0) | (a * 2 / 2 == a ? 8 : 0)
                        | (Math.abs(a) >= 0 ? 16 : 0);
        };
    }

    static long longOp(int op, long a, long b) {
        return switch (op) {
            case 0 -> a + b;
            case 1 -> a - b;
            case 2 -> a* b;
            case 3 -> b == 0 ? 0 : a / b;
            case 4 -> b == 0 ? 0 : a % b;
            case 5 -> a << b;
            case 6 -> a >> b;
            case 7 -> a >>> b;
            case 8 -> -a;
            case 9 -> (int) a + 3 * (long) (int) (b >>> 1);
            case 10 -> a / 7;
            case 11 -> a % 7;
            case 12 -> a / 8;
            case 13 -> a % 8;
            case 14 -> a / -4;
            case 15 -> a / Long.MIN_VALUE;
            case 16 -> a / -1;
            case 17 -> a % -1;
            default ->
                (a < b ? 1 : 0) | (a - b < 0 ? 2 : 0) | (a + 1 > a ? 4 : 0) | ((float) a == (double) a ? 8 : 0)
                        | ((int) a == a ? 16 : 0);
        };
    }

    static double doubleOp(int op, double a, double b) {
        return switch (op) {
            case 0 -> a + b;
            case 1 -> a - b;
            case 2 -> a* b;
            case 3 -> a / b;
            case 4 -> a % b;
            case 5 -> -a;
            case 6 -> 0.0 - a;
            case 7 -> a + 0.0;
            case 8 -> a * 0.0;
            case 9 -> a - a;
            case 10 -> a / 3;
            case 11 -> (int) a;
            case 12 -> (long) a;
            case 13 -> (float) a;
            default ->
                (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (!(a >= b) ? 8 : 0) | (a == b ? 16 : 0)
                        | (a != a ? 32 : 0);
        };
    }

    static double floatOp(int op, float a, float b) {
        return switch (op) {
            case 0 -> a + b;
            case 1 -> a - b;
            case 2 -> a* b;
            case 3 -> a / b;
            case 4 -> a % b;
            case 5 -> -a;
            case 6 -> 0f - a;
            case 7 -> a + 0f;
            case 8 -> a * 0f;
            case 9 -> a - a;
            case 10 -> a / 3;
            case 11 -> (int) a;
            case 12 -> (long) a;
            case 13 -> (double) a;
            default ->
                (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a > b ? 4 : 0) | (!(a >= b) ? 8 : 0) | (a == b ? 16 : 0)
                        | (a != a ? 32 : 0);
        };
    }

    static long mix(long h, long v) {
        h = (h ^ v) * 0x9E3779B97F4A7C15L;
        return h ^ h >>> 29;
    }

    static long table(int kind, int op) {
        long h = 1;
        if (kind == 0) {
            for (int a : INTS) {
                for (int b : INTS) {
                    h = mix(h, intOp(op, a, b));
                }
            }
        }
        if (kind == 1) {
            for (long a : LONGS) {
                for (long b : LONGS) {
                    h = mix(h, longOp(op, a, b));
                }
            }
        }
        if (kind == 2) {
            for (double a : DOUBLES) {
                for (double b : DOUBLES) {
                    h = mix(h, Double.doubleToLongBits(floatOp(op, (float) a, (float) b)));
                }
            }
        }
        if (kind == 3) {
            for (double a : DOUBLES) {
                for (double b : DOUBLES) {
                    h = mix(h, Double.doubleToLongBits(doubleOp(op, a, b)));
                }
            }
        }
        return h;
    }

    public static void main(String[] args) {
        System.out.println("MIN / -1: " + intOp(3, Integer.MIN_VALUE, -1) + " " + longOp(3, Long.MIN_VALUE, -1));
        System.out.println("MIN % -1: " + intOp(4, Integer.MIN_VALUE, -1) + " " + longOp(4, Long.MIN_VALUE, -1));
        System.out.println("shift counts: " + intOp(5, 1, 33) + " " + intOp(7, -1, -1) + " " + longOp(5, 1, 65) + " "
                + longOp(6, Long.MIN_VALUE, -1));
        System.out.println("remainders: " + doubleOp(4, -5.5, 2) + " " + doubleOp(4, 1e308, 3) + " "
                + doubleOp(4, -4, 2) + " " + floatOp(4, 5, 1 / 0f));
        for (double d : DOUBLES) {
            System.out.println("convert " + Double.toHexString(d) + ": " + (int) d + " " + (long) d + " " + (short) d
                    + " " + (int) (char) d + " " + (int) (float) d + " " + Float.toHexString((float) d));
        }
        for (long l : LONGS) {
            System.out.println(
                    "convert " + l + ": " + Float.toHexString(l) + " " + Double.toHexString(l) + " " + (int) l);
        }
        String[] kinds = {"int", "long", "float", "double"};
        for (int kind = 0; kind < 4; kind++) {
            String[] ops = kind < 2 ? INT_OPS : FLOAT_OPS;
            long[] cold = new long[ops.length];
            int[] changed = new int[ops.length];
            for (int op = 0; op < ops.length; op++) {
                cold[op] = table(kind, op);
            }
            for (int round = 0; round < 300; round++) {
                for (int op = 0; op < ops.length; op++) {
                    if (table(kind, op) != cold[op]) {
                        changed[op]++;
                    }
                }
            }
            for (int op = 0; op < ops.length; op++) {
                System.out.println(kinds[kind] + " " + ops[op] + ": " + Long.toHexString(cold[op])
                        + ", changed when hot " + changed[op]);
            }
        }
    }
}

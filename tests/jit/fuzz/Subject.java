import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.LongSupplier;

/**
 * What a generated program works on. It runs calm rounds first, from which a compiler learns what to speculate on, and
 * then rounds in which one thing after another is unusual.
 */
public abstract class Subject implements LongSupplier {
    static final String TEXT = "sixteen letters: é";
    private static final int CALM_ROUNDS = 60;
    private static final int ROUNDS = 130;
    private static final int LENGTH = 80;

    static int staticInt;

    byte byteField;
    short shortField;
    char charField;
    int intField;
    volatile int volatileInt;
    long longField;
    float floatField;
    double doubleField;

    byte[] bytes;
    byte[] bytes2;
    short[] shorts;
    short[] shorts2;
    char[] chars;
    char[] chars2;
    int[] ints;
    int[] ints2;
    long[] longs;
    long[] longs2;
    float[] floats;
    float[] floats2;
    double[] doubles;
    double[] doubles2;

    /** The bounds of loops. */
    int start;
    int n;
    int base;
    /** A small index. */
    int k;
    int divisor;
    boolean isRare;
    Cell near;
    Cell far;
    Object escaped;
    Shape shape;
    Shape[] shapes;

    private final SplittableRandom random = new SplittableRandom(getClass().getName().hashCode());
    private long checksum;

    static final class Cell {
        int intValue;
        long longValue;
        float floatValue;
        double doubleValue = 0.5;
        Cell next;

        Cell(int intValue, long longValue) {
            this.intValue = intValue;
            this.longValue = longValue;
        }

        Cell plus(int more) {
            return new Cell(intValue + more, longValue);
        }

        synchronized int addLocked(int more) {
            intValue += more;
            return intValue;
        }
    }

    interface Measured {
        long measure(Cell cell);
    }

    abstract static class Shape implements Measured {
        abstract int scale(int factor);

        @Override
        public long measure(Cell cell) {
            return cell.longValue + scale(cell.intValue);
        }
    }

    static class Square extends Shape {
        final int side;

        Square(int side) {
            this.side = side;
        }

        @Override
        int scale(int factor) {
            return side * factor;
        }
    }

    static final class Circle extends Shape {
        int radius;

        Circle(int radius) {
            this.radius = radius;
        }

        @Override
        int scale(int factor) {
            radius++;
            return radius ^ factor;
        }
    }

    /** Loaded late, if at all, so that it breaks assumptions about the hierarchy. */
    static final class Stranger extends Square {
        private Stranger() {
            super(5);
        }

        static Object create() {
            return new Stranger();
        }

        @Override
        int scale(int factor) {
            return side / factor;
        }

        @Override
        public long measure(Cell cell) {
            return cell.intValue--;
        }
    }

    static final class Thrown extends RuntimeException {
        private static final long serialVersionUID = 1;

        final transient Cell cell;

        Thrown(Cell cell) {
            super(null, null, false, false);
            this.cell = cell;
        }
    }

    abstract long run(int x, long y, double z);

    static int twice(Shape shape, int factor) {
        return shape.scale(shape.scale(factor));
    }

    final int checked(int value) {
        if (isRare && (value & 1) == 0) {
            throw new Thrown(new Cell(value, 0));
        }
        return value;
    }

    final void note(long value) {
        checksum = Long.rotateLeft(checksum, 7) * 31 + value;
    }

    final void note(double value) {
        note(Double.doubleToLongBits(value));
    }

    final void caught(RuntimeException exception) {
        note(exception.getClass().getName().hashCode());
        if (exception instanceof Thrown thrown) {
            noteObject(thrown.cell);
        }
    }

    @Override
    public final long getAsLong() {
        for (int round = 0; round < ROUNDS; round++) {
            calmDown(round);
            boolean isUnusual = round >= CALM_ROUNDS && random.nextInt(3) == 0;
            if (isUnusual) {
                disturb();
            }
            try {
                note(isUnusual ? run(random.nextInt(), random.nextLong(), 1e10 * round) : run(round, -round, 0.25));
            } catch (RuntimeException exception) {
                caught(exception);
            }
            noteState(round);
        }
        return checksum;
    }

    private void calmDown(int round) {
        if (round % 10 == 0) {
            fillArrays();
        }
        start = round & 1;
        n = 40 + random.nextInt(28);
        base = round & 3;
        k = round % 5;
        divisor = 1 + round;
        isRare = false;
        near = new Cell(round, random.nextLong());
        far = new Cell(random.nextInt(), round);
        shape = new Square(round);
        shapes = new Shape[8];
        for (int i = 0; i < shapes.length; i++) {
            shapes[i] = i < 2 || i == 5 ? shape : new Circle(i);
        }
    }

    private void fillArrays() {
        bytes = new byte[LENGTH];
        shorts = new short[LENGTH];
        chars = new char[LENGTH];
        ints = new int[LENGTH];
        longs = new long[LENGTH];
        floats = new float[LENGTH];
        doubles = new double[LENGTH];
        long bits = random.nextLong() | 1;
        for (int i = 0; i < LENGTH; i++) {
            bits *= 0x5851f42d4c957f2dL;
            longs[i] = bits >> i;
            ints[i] = (int) (bits >> 32) >> i;
            bytes[i] = (byte) (bits >> 40);
            shorts[i] = (short) (bits >> 44);
            chars[i] = (char) (bits >> 48);
            floats[i] = bytes[i] / 4f;
            doubles[i] = ints[i] / 8.0;
        }
        bytes2 = bytes.clone();
        shorts2 = shorts.clone();
        chars2 = chars.clone();
        ints2 = ints.clone();
        longs2 = longs.clone();
        floats2 = floats.clone();
        doubles2 = doubles.clone();
    }

    private void disturb() {
        switch (random.nextInt(16)) {
            case 0, 1 -> aliasArrays();
            case 2 -> n = random.nextInt(12) - 2;
            case 3 -> start = random.nextBoolean() ? -1 - random.nextInt(3) : Integer.MAX_VALUE;
            case 4 -> base = random.nextBoolean() ? Integer.MAX_VALUE - random.nextInt(70) : Integer.MIN_VALUE;
            case 5 -> k = new int[] {-1, 30, LENGTH, Integer.MAX_VALUE, Integer.MIN_VALUE}[random.nextInt(5)];
            case 6 -> divisor = random.nextInt(2) - 1;
            case 7 -> far = random.nextBoolean() ? near : null;
            case 8 -> shape = random.nextInt(4) == 0 ? null : new Circle(3);
            case 9 -> {
                shape = (Shape) Stranger.create();
                shapes[random.nextInt(4)] = shape;
            }
            case 10 -> {
                ints2 = random.nextInt(4) == 0 ? null : Arrays.copyOf(ints, random.nextInt(60));
                bytes2 = Arrays.copyOf(bytes, random.nextInt(60));
                doubles2 = Arrays.copyOf(doubles, random.nextInt(60));
            }
            case 11 -> {
                floats[random.nextInt(LENGTH)] = random.nextBoolean() ? Float.NaN : -0f;
                // The program may have put a shortened array in its place.
                doubles = doubles.length < LENGTH ? Arrays.copyOf(doubles, LENGTH) : doubles;
                doubles[random.nextInt(LENGTH)] = random.nextBoolean() ? Double.NaN : -0.0;
            }
            default -> isRare = true;
        }
    }

    private void aliasArrays() {
        bytes2 = bytes;
        shorts2 = shorts;
        chars2 = chars;
        ints2 = ints;
        longs2 = longs;
        floats2 = floats;
        doubles2 = doubles;
    }

    private void noteState(int round) {
        note(byteField + 31L * shortField + 961L * charField);
        note(intField + 31L * volatileInt + 961L * staticInt + longField);
        note(floatField);
        note(doubleField);
        noteObject(near);
        noteObject(far);
        noteObject(escaped);
        note(near == far ? 1 : far == escaped ? 2 : 3);
        note(Thread.holdsLock(this) || Thread.holdsLock(near) ? 1 : 0);
        if (round % 10 == 9) {
            note(Arrays.deepHashCode(new Object[] {bytes, shorts, chars, ints, longs, floats, doubles}));
            note(Arrays.deepHashCode(new Object[] {bytes2, shorts2, chars2, ints2, longs2, floats2, doubles2}));
            // Otherwise they would stay infinite or NaN, and show nothing more.
            floatField = round;
            doubleField = -round;
        }
    }

    private void noteObject(Object object) {
        if (object instanceof Cell first) {
            int links = 0;
            for (Cell cell = first; cell != null && links < 4; cell = cell.next, links++) {
                note(cell.intValue + cell.longValue);
                note(cell.floatValue);
                note(cell.doubleValue);
                note(Thread.holdsLock(cell) ? 1 : cell.next == first ? 2 : 3);
            }
        } else {
            note(Arrays.deepHashCode(new Object[] {object}));
        }
    }
}

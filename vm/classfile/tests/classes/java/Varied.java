import java.util.AbstractList;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/** Many kinds of instruction to damage, all of which are also legal in a class of version 49. */
public class Varied extends AbstractList<Object> {
    private static long total;
    private final double[][] grid;
    private int count;

    Varied(boolean large) {
        this(large ? 100 : 1, new StringBuilder(large ? "large" : "small"));
    }

    Varied(int size, CharSequence name) {
        grid = new double[size][name.length()];
    }

    @Override
    public int size() {
        return modCount + count++;
    }

    @Override
    public Object get(int index) {
        List<Object> list = index > 0 ? new ArrayList<>() : new LinkedList<>();
        Number number = index > 1 ? (Number) Long.valueOf(total++) : (Number) Float.valueOf(index);
        list.add(number);
        return list instanceof ArrayList ? list.toArray() : new int[] {number.intValue(), super.hashCode()};
    }

    double sum(long from, float scale, byte[] weights) {
        double sum = 0;
        for (long row = from; row < grid.length; row += 2) {
            for (double cell : grid[(int) row]) {
                sum += cell * scale - (weights[count] << 3);
            }
            grid[0][count] *= sum;
        }
        return sum;
    }

    static char classify(int code, String[] names) {
        switch (code) {
            case 1, 2, 3 -> code = -code;
            case 4 -> names[0] = null;
            default -> code ^= names.length;
        }
        return switch (code) {
            case -100 -> 'a';
            case 70_000 -> names[code].charAt(0);
            default -> (char) code;
        };
    }

    Object guarded(Runnable action) {
        Object result = null;
        try {
            synchronized (this) {
                action.run();
                result = (String) get(0);
            }
        } catch (IllegalStateException | ClassCastException e) {
            throw new AssertionError(result == action ? e : Varied.class);
        } finally {
            total--;
        }
        return result;
    }
}

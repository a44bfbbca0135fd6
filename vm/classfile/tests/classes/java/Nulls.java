import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;

/** Prints the message with which each public method fails. Each fails at the last place where it could. */
public class Nulls {
    static Nulls shared;
    static final int[][] ROWS = new int[400][];
    Nulls next;
    long value;

    static Nulls nothing(String text, int[] numbers, StringBuilder builder) {
        return null;
    }

    public long parameter(Nulls other) {
        return other.value;
    }

    public void overwrittenParameter(Nulls other) {
        other = next;
        other.value = 1;
    }

    public int local(Nulls other) {
        double wide = 1;
        int[] numbers = null;
        return (int) wide + numbers.length;
    }

    public long field(Nulls other) {
        return next.value;
    }

    public long staticField(Nulls other) {
        return shared.value;
    }

    public long longChain(Nulls other) {
        Nulls[] last = {new Nulls()};
        for (int i = 0; i < 6; i++) {
            Nulls first = new Nulls();
            first.next = last[0];
            last[0] = first;
        }
        return last[0].next.next.next.next.next.next.next.value;
    }

    public long result(Nulls other) {
        return nothing("", null, null).value;
    }

    public int constantIndex(Nulls other) {
        return ROWS[300][0];
    }

    public void computedIndex(Nulls other) {
        ROWS[(int) value + 1][0] = 1;
    }

    public void variableIndex(Nulls other) {
        int[] indices = {2};
        int position = 0;
        ROWS[indices[position]][0] = 1;
    }

    public boolean booleanArray(Nulls other) {
        boolean[] flags = null;
        return flags[0];
    }

    public void objectArray(Nulls other) {
        Object[] objects = null;
        objects[0] = this;
    }

    public boolean cast(Nulls other) {
        Object object = other;
        return ((List<?>) object).add(null);
    }

    public String constant(Nulls other) {
        return ((String) null).replace("a", "b");
    }

    public long eitherOfTwo(Nulls other) {
        return (value == 0 ? other : shared).value;
    }

    public void thrown(Nulls other) {
        RuntimeException exception = null;
        throw exception;
    }

    public static void main(String[] args) throws IllegalAccessException {
        for (Method method : Nulls.class.getDeclaredMethods()) {
            if (List.of(method.getParameterTypes()).equals(List.of(Nulls.class))) {
                try {
                    method.invoke(new Nulls(), (Object) null);
                } catch (InvocationTargetException e) {
                    System.out.println(method.getName() + ": " + e.getCause().getMessage());
                }
            }
        }
    }
}

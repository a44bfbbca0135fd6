/*
 * @test
 * @summary C calls methods and constructors: every result type, way of dispatch and form of argument list
 * @library /lib
 * @run main/othervm/native Upcalls
 */

import java.util.List;
import support.Check;

public class Upcalls {
    interface Named {
        default String name() {
            return "default";
        }
    }

    static class Base implements Named {
        int calls;

        boolean echo(boolean value) {
            return value;
        }

        byte echo(byte value) {
            return value;
        }

        char echo(char value) {
            return value;
        }

        short echo(short value) {
            return value;
        }

        int echo(int value) {
            return value;
        }

        long echo(long value) {
            return value;
        }

        float echo(float value) {
            return value;
        }

        double echo(double value) {
            return value;
        }

        Object echo(Object value) {
            return value;
        }

        void count(int step) {
            calls += step;
        }

        private String secret() {
            return "base";
        }
    }

    /** Each override changes the value. */
    static class Derived extends Base {
        @Override
        boolean echo(boolean value) {
            return !value;
        }

        @Override
        byte echo(byte value) {
            return (byte) (value + 1);
        }

        @Override
        char echo(char value) {
            return (char) (value + 1);
        }

        @Override
        short echo(short value) {
            return (short) (value + 1);
        }

        @Override
        int echo(int value) {
            return value + 1;
        }

        @Override
        long echo(long value) {
            return value + 1;
        }

        @Override
        float echo(float value) {
            return value + 1;
        }

        @Override
        double echo(double value) {
            return value + 1;
        }

        @Override
        Object echo(Object value) {
            return null;
        }

        @Override
        void count(int step) {
            calls += 100 * step;
        }

        String secret() {
            return "derived";
        }
    }

    abstract static class Unfinished {
        abstract void run();
    }

    static class Finished extends Unfinished {
        @Override
        void run() {}
    }

    static int calls;

    final String arguments;

    /** More integers and more floats than there are registers for. */
    Upcalls(byte b, float f1, char c, double d1, short s, float f2, int i, double d2, long l, float f3, boolean z,
            double d3, String text, float f4, double d4, float f5, double d5) {
        arguments = List.of(b, (int) c, s, i, l, z, text, f1, f2, f3, f4, f5, d1, d2, d3, d4, d5).toString();
    }

    static boolean echo(boolean value) {
        return value;
    }

    static byte echo(byte value) {
        return value;
    }

    static char echo(char value) {
        return value;
    }

    static short echo(short value) {
        return value;
    }

    static int echo(int value) {
        return value;
    }

    static long echo(long value) {
        return value;
    }

    static float echo(float value) {
        return value;
    }

    static double echo(double value) {
        return value;
    }

    static Object echo(Object value) {
        return value;
    }

    static void count(int step) {
        calls += step;
    }

    static native void callWithEachResult(Derived receiver);

    static native void dispatch(Derived receiver, Finished finished);

    static native Upcalls construct(int form);

    static native Object allocate(Class<?> type);

    public static void main(String[] args) {
        System.loadLibrary("Upcalls");
        Derived receiver = new Derived();
        callWithEachResult(receiver);
        Check.equal(3 * 100 + 3, receiver.calls);
        Check.equal(3, calls);
        dispatch(receiver, new Finished());

        for (int form = 0; form < 3; form++) {
            Check.equal("[-1, 65535, -3, 4, 5000000000, true, text, 1.5, 2.5, 3.5, 4.5, 5.5, 0.1, 1.1, 2.1, 3.1, 4.1]",
                    construct(form).arguments);
        }
        Check.equal(null, ((Upcalls) allocate(Upcalls.class)).arguments);
        for (Class<?> type : List.of(Named.class, Unfinished.class, int[].class)) {
            Check.thrown(InstantiationException.class, () -> allocate(type));
        }
    }
}

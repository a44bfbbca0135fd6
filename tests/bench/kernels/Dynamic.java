import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.IntUnaryOperator;

/** What frameworks lean on: method handles, reflection, proxies and exceptions. */
public class Dynamic {

    private static final MethodHandle TWICE_MIXED;

    static {
        try {
            MethodType type = MethodType.methodType(int.class, int.class);
            MethodHandle mix = MethodHandles.lookup().findStatic(Dynamic.class, "mix", type);
            TWICE_MIXED = MethodHandles.filterReturnValue(mix, mix);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static int mix(int n) {
        return (n * 31) ^ (n >>> 7);
    }

    static int checked(int n, int depth) {
        if (depth > 0) {
            return checked(n, depth - 1) + 1;
        }
        if (n % 4 == 0) {
            throw new IllegalArgumentException("multiple of four");
        }
        return n;
    }

    static int viaHandle(int n) {
        try {
            return (int) TWICE_MIXED.invokeExact(n);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        Method mix = Dynamic.class.getMethod("mix", int.class);
        IntUnaryOperator proxy = (IntUnaryOperator) Proxy.newProxyInstance(
            Dynamic.class.getClassLoader(),
            new Class<?>[] { IntUnaryOperator.class },
            (self, method, arguments) -> mix.invoke(null, arguments)
        );
        Laps.run(args, () -> {
            int check = 1;
            for (int i = 0; i < 15_000_000; i++) {
                check += viaHandle(check + i);
            }
            for (int i = 0; i < 3_000_000; i++) {
                check += proxy.applyAsInt(i);
            }
            for (int i = 0; i < 80_000; i++) {
                try {
                    check += checked(i, 6);
                } catch (IllegalArgumentException e) {
                    check += e.getMessage().length();
                }
            }
            return Integer.toString(check);
        });
    }
}

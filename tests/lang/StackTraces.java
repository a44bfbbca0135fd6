/*
 * @test
 * @summary Frames and line numbers in stack traces and StackWalker, through lambdas, reflection, initialisers and
 *     inlined hot code
 * @library /lib
 * @build StackTraces
 * @run driver support.Transcript -ea StackTraces
 */

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

public class StackTraces {
    static String own(StackTraceElement[] trace) {
        return Arrays.stream(trace)
                .filter(e -> e.getClassName().startsWith("StackTraces"))
                .map(e
                        -> e.getClassName().substring("StackTraces".length()) + "." + e.getMethodName() + ":"
                                + e.getLineNumber())
                .collect(Collectors.joining(" "));
    }

    static String all() {
        return Arrays.stream(new Throwable().getStackTrace())
                .map(StackTraceElement::getMethodName)
                .collect(Collectors.joining(" "));
    }

    static String walk() {
        return StackWalker.getInstance().walk(
                s -> s.map(f -> f.getMethodName() + ":" + f.getLineNumber()).collect(Collectors.joining(" ")));
    }

    static Class<?> caller() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass();
    }

    static class Base extends RuntimeException {
        Base() {
            super("base");
        }
    }

    static class Derived extends Base {
        @Override
        public Throwable fillInStackTrace() {
            return super.fillInStackTrace();
        }
    }

    static class Quiet extends RuntimeException {
        Quiet() {
            super(null, null, false, false);
        }
    }

    static class Maker {
        final Throwable made = new Derived();

        static Class<?> ask() {
            return caller();
        }
    }

    static class Broken {
        static int value = leaf(-1);
    }

    static int leaf(int x) {
        if (x < 0) {
            throw new IllegalArgumentException();
        }
        return x + 1;
    }

    static int middle(int x) {
        int y = leaf(x);
        return leaf(y) + leaf(x == 7_000_000 ? -1 : x);
    }

    static int outer(int x) {
        return middle(x) ^ 1;
    }

    static Throwable deep(int n) {
        return n == 0 ? new Throwable() : deep(n - 1);
    }

    static long count(int n) {
        return n == 0 ? StackWalker.getInstance().walk(Stream::count) : count(n - 1);
    }

    public static void main(String[] args) throws Throwable {
        System.out.println("element: " + new Throwable().getStackTrace()[0]);
        System.out.println("exception constructors are left out: " + own(new Maker().made.getStackTrace()));
        System.out.println("not writable: " + new Quiet().getStackTrace().length);
        Supplier<String> reference = StackTraces::all;
        Supplier<String> lambda = () -> all();
        System.out.println("method reference: " + reference.get());
        System.out.println("lambda: " + lambda.get().replaceAll("\\d", ""));
        MethodHandle handle =
                MethodHandles.lookup().findStatic(StackTraces.class, "all", MethodType.methodType(String.class));
        System.out.println("method handle: " + (Object) MethodHandles.dropArguments(handle, 0, int.class).invoke(1));
        System.out.println("walker hides reflection: " + StackTraces.class.getDeclaredMethod("walk").invoke(null));
        System.out.println("caller class: " + Maker.ask().getName() + " "
                + StackTraces.class.getDeclaredMethod("caller").invoke(null));
        System.out.println("current thread: " + own(Thread.currentThread().getStackTrace()));
        try {
            System.out.println(Broken.value);
        } catch (ExceptionInInitializerError e) {
            System.out.println("initialiser: " + own(e.getCause().getStackTrace()));
        }
        try {
            Objects.requireNonNull(null);
        } catch (NullPointerException e) {
            StackTraceElement top = e.getStackTrace()[0];
            System.out.println(
                    "library frame: " + top.getModuleName() + " " + top.getFileName() + " " + top.getClassLoaderName());
        }
        try {
            System.arraycopy(args, 0, args, 0, 99);
        } catch (IndexOutOfBoundsException e) {
            StackTraceElement top = e.getStackTrace()[0];
            System.out.println(
                    "native frame: " + top.getMethodName() + " " + top.isNativeMethod() + " " + top.getLineNumber());
        }
        try {
            assert args.length == 99 : "enabled";
        } catch (AssertionError e) {
            System.out.println("assertion: " + e.getMessage() + " " + own(e.getStackTrace()) + " library "
                    + String.class.desiredAssertionStatus());
        }
        Throwable again = deep(2);
        System.out.println("before refill: " + own(again.getStackTrace()));
        System.out.println("after refill: " + own(again.fillInStackTrace().getStackTrace()));
        System.out.println("depth 500: " + deep(500).getStackTrace().length);
        System.out.println("walker depth 2000: " + count(2000));
        for (int bad : new int[] {-1, 7_000_000, -1, 7_000_000}) {
            long sum = 0;
            for (int i = 0; i < 1_000_000; i++) {
                sum += outer(i);
            }
            try {
                outer(bad);
            } catch (IllegalArgumentException e) {
                System.out.println("hot " + bad + ": " + sum + " " + own(e.getStackTrace()));
            }
        }
        Set<String> traces = new TreeSet<>();
        for (int i = 0; i < 30_000; i++) {
            try {
                outer(i % 2 == 0 ? -1 : 7_000_000);
            } catch (IllegalArgumentException e) {
                if (i % 499 == 0) {
                    traces.add(own(e.getStackTrace()));
                }
            }
        }
        System.out.println("thrown often: " + traces);
        StringWriter text = new StringWriter();
        new IllegalStateException("outer", deep(1)).printStackTrace(new PrintWriter(text));
        System.out.print("printed: " + text);
    }
}

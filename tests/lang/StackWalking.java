/*
 * @test
 * @summary StackWalker's options, what its frames tell, and walks that are long, nested or cut short
 * @library /lib
 * @run main StackWalking
 */

import static java.lang.StackWalker.Option.*;

import java.lang.StackWalker.StackFrame;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import support.Check;

public class StackWalking {
    private static final StackWalker PLAIN = StackWalker.getInstance();
    private static final StackWalker WITH_CLASSES = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);

    public static void main(String[] args) throws Exception {
        frameDetails();
        options();
        longWalks();
        for (int i = 0; i < 10_000; i++) {
            Check.equal(Asker.class, Asker.ask());
        }
    }

    static class Asker {
        static Class<?> ask() {
            return caller();
        }
    }

    private static Class<?> caller() {
        return WITH_CLASSES.getCallerClass();
    }

    private static StackFrame top(StackWalker walker, long unused) {
        return walker.walk(Stream::findFirst).orElseThrow();
    }

    private static void frameDetails() {
        StackFrame frame = top(WITH_CLASSES, 0);
        Check.equal(StackWalking.class, frame.getDeclaringClass());
        Check.equal("top", frame.getMethodName());
        Check.equal(MethodType.methodType(StackFrame.class, StackWalker.class, long.class), frame.getMethodType());
        Check.equal(6, frame.getByteCodeIndex());
        Check.equal("StackWalking.top(StackWalking.java:" + frame.getLineNumber() + ")", frame.toString());
        Check.that(frame.getLineNumber() > 0 && !frame.isNativeMethod(), "the frame has a line");
        Check.thrown(UnsupportedOperationException.class, () -> top(PLAIN, 0).getDeclaringClass());
    }

    /** The frames between this method and {@link #options}. */
    public static List<StackFrame> between(StackWalker walker) {
        return walker.walk(all -> all.skip(1).takeWhile(frame -> !frame.getMethodName().equals("options")).toList());
    }

    private static void options() throws Exception {
        StackWalker reflective = StackWalker.getInstance(SHOW_REFLECT_FRAMES);
        StackWalker everything = StackWalker.getInstance(SHOW_HIDDEN_FRAMES);
        var method = StackWalking.class.getMethod("between", StackWalker.class);
        Check.equal(List.of(), method.invoke(null, PLAIN));
        Check.contains("java.lang.reflect.Method.invoke", method.invoke(null, reflective).toString());

        Supplier<List<StackFrame>> shown = () -> between(everything);
        Supplier<List<StackFrame>> hidden = () -> between(reflective);
        Check.equal(1, hidden.get().size());
        Check.contains("$$Lambda", shown.get().get(1).getClassName());
    }

    private static <T> T atDepth(int depth, Supplier<T> work) {
        return depth == 0 ? work.get() : atDepth(depth - 1, work);
    }

    private static boolean isPadding(StackFrame frame) {
        return frame.getMethodName().equals("atDepth");
    }

    private static long padding() {
        return PLAIN.walk(all -> all.filter(StackWalking::isPadding).count());
    }

    private static void longWalks() {
        for (int depth : new int[] {0, 5, 7, 31, 32, 33, 700}) {
            Check.equal(depth + 1, (long) atDepth(depth, StackWalking::padding));
        }
        long sum = atDepth(39, () -> PLAIN.walk(all -> all.filter(StackWalking::isPadding).mapToLong(frame -> {
            if (frame.getByteCodeIndex() < 10) {
                System.gc();
            }
            return padding();
        }).sum()));
        Check.equal(40 * 40, sum);

        Stream<StackFrame> escaped = PLAIN.walk(all -> all);
        Check.thrown(IllegalStateException.class, escaped::count);
        Check.thrown(ArithmeticException.class, () -> PLAIN.forEach(frame -> {
            throw new ArithmeticException();
        }));
    }
}

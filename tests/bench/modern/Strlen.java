import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** Downcalls to a C function that does next to nothing. */
@SuppressWarnings("restricted")
public class Strlen {

    private static final MethodHandle STRLEN = Linker.nativeLinker().downcallHandle(
            Linker.nativeLinker().defaultLookup().findOrThrow("strlen"),
            FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.ADDRESS));

    private static long length(MemorySegment text) {
        try {
            return (long) STRLEN.invokeExact(text);
        } catch (Throwable unexpected) {
            throw new AssertionError(unexpected);
        }
    }

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment text = arena.allocateFrom("Hello, world");
                long sum = 0;
                for (int i = 0; i < 20_000_000; i++) {
                    sum += length(text);
                }
                return Long.toString(sum);
            }
        });
    }
}

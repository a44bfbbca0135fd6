import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Loops over memory outside the heap, with int and with long indices. */
public class Segments {

    private static final int COUNT = 100_000;

    private static void fill(MemorySegment ints, int seed) {
        for (int i = 0; i < COUNT; i++) {
            ints.setAtIndex(ValueLayout.JAVA_INT, i, i * seed);
        }
    }

    private static long sum(MemorySegment ints) {
        long sum = 0;
        for (long offset = 0; offset < ints.byteSize(); offset += Integer.BYTES) {
            sum += ints.get(ValueLayout.JAVA_INT, offset);
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment ints = arena.allocate(ValueLayout.JAVA_INT, COUNT);
                long total = 0;
                for (int round = 0; round < 1000; round++) {
                    fill(ints, round);
                    total += sum(ints);
                }
                return Long.toString(total);
            }
        });
    }
}

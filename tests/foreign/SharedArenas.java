/*
 * @test
 * @summary Closing a shared arena stops the loops that read it, before its memory goes
 * @requires jdk.version.major >= 21
 * @enablePreview
 * @library /lib
 * @run main/othervm SharedArenas
 */

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import support.Check;

@SuppressWarnings("preview")
public class SharedArenas {
    static final int SIZE = 1 << 20;

    /** It has no call, so an optimiser may check the arena only once. */
    static long readForever(MemorySegment segment) {
        long sum = 0;
        while (sum >= 0) {
            for (int index = 0; index < SIZE / 4; index++) {
                sum += segment.getAtIndex(ValueLayout.JAVA_INT, index);
            }
        }
        return sum;
    }

    static FutureTask<?> startReader(MemorySegment segment) {
        FutureTask<?> reader =
                new FutureTask<>(() -> Check.thrown(IllegalStateException.class, () -> readForever(segment)));
        new Thread(reader).start();
        return reader;
    }

    static void close(Arena arena) {
        while (arena.scope().isAlive()) {
            try {
                arena.close();
            } catch (IllegalStateException inUse) {
                // JDK 21 lets a VM refuse while an access is in progress.
                Thread.yield();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        // A mapping is really gone once it is closed.
        try (FileChannel file = FileChannel.open(Files.write(Path.of("zeros"), new byte[SIZE]))) {
            for (int round = 0; round < 12; round++) {
                Arena arena = Arena.ofShared();
                MemorySegment segment = file.map(FileChannel.MapMode.READ_ONLY, 0, SIZE, arena);
                List<FutureTask<?>> readers = List.of(startReader(segment), startReader(segment));
                Thread.sleep(10 * round);
                close(arena);
                for (FutureTask<?> reader : readers) {
                    reader.get();
                }
            }
        }
    }
}

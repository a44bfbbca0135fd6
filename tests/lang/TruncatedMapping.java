/*
 * @test
 * @summary Using a mapped file that has been cut short gives an InternalError, and the program goes on
 * @library /lib
 */

import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import support.Check;

public class TruncatedMapping {
    private static final int SIZE = 64 << 10;
    private static long total;

    public static void main(String[] args) throws Exception {
        try (FileChannel file = FileChannel.open(
                Path.of("data"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            for (int round = 0; round < 20; round++) {
                sum(buffer);
            }
            file.truncate(0);
            faults(() -> sum(buffer));
            faults(() -> buffer.putLong(8, 1));
            faults(() -> buffer.get(0, new byte[SIZE]));

            file.write(java.nio.ByteBuffer.wrap(new byte[] {42}));
            Check.equal(42, buffer.get(0));
        }
    }

    private static void sum(MappedByteBuffer buffer) {
        for (int index = 0; index < SIZE; index += 4) {
            total += buffer.getInt(index);
        }
    }

    /** The error comes soon after the access, and at the latest from a native method. */
    private static void faults(Runnable access) {
        Check.thrown(InternalError.class, () -> {
            access.run();
            Thread.sleep(1);
        });
    }
}

import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingStream;

/** Records itself in several chunks and dumps them to a file. Then it halts, which leaves a chunk unfinished. */
public final class Busy {
    private static volatile Object kept;

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording(Configuration.getConfiguration("profile"))) {
            recording.enable("jdk.CompilerInlining");
            recording.start();
            workUntilSampled();
            System.gc();
            workUntilSampled();
            recording.dump(Path.of(args[0]));
            workUntilSampled();
            Runtime.getRuntime().halt(0);
        }
    }

    /** Each stream begins a chunk, and sees a sample only once that has been flushed. */
    private static void workUntilSampled() {
        CountDownLatch sampled = new CountDownLatch(1);
        RecordingStream stream = new RecordingStream();
        stream.onEvent("jdk.ExecutionSample", event -> sampled.countDown());
        stream.startAsync();
        while (sampled.getCount() > 0) {
            allocate();
        }
    }

    private static void allocate() {
        for (int i = 0; i < 1000; i++) {
            kept = new long[i];
        }
    }
}

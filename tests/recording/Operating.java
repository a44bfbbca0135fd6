/*
 * @test
 * @summary Recordings are made by the option and by jcmd, outlast a kill, and end when the disk is full
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run main Operating
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.consumer.EventStream;
import jdk.jfr.consumer.RecordingFile;
import jdk.jfr.consumer.RecordingStream;
import support.Check;
import support.Child;

public class Operating {
    private static final String PROGRAM = "Operating$Program";

    @Name("test.Note")
    static class Note extends Event {
        long first = Long.MAX_VALUE;
        long second = Long.MAX_VALUE;
    }

    /** Commits as many notes as it is told. Without a count, it commits one, and stays after that has been flushed. */
    static class Program {
        public static void main(String[] args) throws Exception {
            if (args.length == 0) {
                RecordingStream stream = new RecordingStream();
                stream.onEvent("test.Note", note -> System.out.println("flushed"));
                stream.startAsync();
                new Note().commit();
                Thread.sleep(Long.MAX_VALUE);
            }
            for (int count = Integer.parseInt(args[0]); count > 0; count--) {
                new Note().commit();
            }
            System.out.println("finished");
        }
    }

    public static void main(String[] args) throws Exception {
        Child.java("-XX:StartFlightRecording=filename=at exit é.jfr", PROGRAM, "7").run().mentions("Started recording");
        Check.equal(7, notesIn(Path.of("at exit é.jfr")));
        Child.java("-XX:StartFlightRecording=settings=absent", PROGRAM, "0").run().exits(1).mentions("absent");
        Child.java("-XX:FlightRecorderOptions=stackdepth=deep", PROGRAM, "0").run().exits(1).mentions("stackdepth");
        report(Path.of("at exit é.jfr"));
        commands();
        kill();
        Child.java("-XX:StartFlightRecording", "-XX:-UsePerfData", PROGRAM, "100000")
                .under(List.of("prlimit", "--fsize=1000000"))
                .run()
                .exits(0)
                .mentions("cannot be written")
                .mentions("finished");
    }

    static void report(Path recording) throws Exception {
        Path vm = Path.of(System.getProperty("test.jdk"), "bin", "java").toRealPath();
        Child.of(vm.resolveSibling("bromo-report"), recording.toString()).run().exits(0);
        Check.contains(PROGRAM + " 7", Files.readString(Path.of(recording + ".html")));
    }

    /** Returns once the note has been flushed. The recording keeps the chunk that has it. */
    static Process startAndAwaitFlush(String repository) throws Exception {
        Path log = Path.of(repository + ".log");
        String options = "-XX:FlightRecorderOptions:repository=" + repository;
        Process program = Child.java(options, "-XX:StartFlightRecording", PROGRAM).start(log);
        while (!Files.readString(log).contains("flushed")) {
            Check.that(program.isAlive(), "the program runs");
            Thread.sleep(10);
        }
        return program;
    }

    static void commands() throws Exception {
        Process program = startAndAwaitFlush("commands");
        try {
            String process = Long.toString(program.pid());
            Child.tool("jcmd", process, "JFR.start", "name=third").run().mentions("Started recording 3");
            Child.tool("jcmd", process, "JFR.check").run().mentions("name=third");
            Child.tool("jcmd", process, "JFR.dump", "name=1", "filename=dump.jfr").run().mentions("dump.jfr");
            Check.equal(1, notesIn(Path.of("dump.jfr")));
            Child.tool("jcmd", process, "JFR.configure", "stackdepth=99").run().mentions("99");
            Child.tool("jcmd", process, "JFR.stop", "name=absent").run().mentions("Could not stop");
        } finally {
            program.destroyForcibly().waitFor();
        }
    }

    static void kill() throws Exception {
        startAndAwaitFlush("killed").destroyForcibly().waitFor();
        List<Long> values = new ArrayList<>();
        CompletableFuture<List<Long>> flushed = new CompletableFuture<>();
        // From JDK 21, only a stream reads a chunk that is unfinished.
        try (var folders = Files.list(Path.of("killed"));
                EventStream stream = EventStream.openRepository(folders.findFirst().orElseThrow())) {
            stream.setStartTime(Instant.EPOCH);
            stream.onEvent("test.Note", note -> values.add(note.getLong("second")));
            stream.onFlush(() -> {
                if (!values.isEmpty()) {
                    flushed.complete(List.copyOf(values));
                }
            });
            stream.startAsync();
            Check.equal(List.of(Long.MAX_VALUE), flushed.get());
        }
    }

    static long notesIn(Path file) throws Exception {
        return RecordingFile.readAllEvents(file).stream()
                .filter(event -> event.getEventType().getName().equals("test.Note"))
                .count();
    }
}

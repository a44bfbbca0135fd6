/*
 * @test
 * @summary The director's decisions are JFR events, which are on by default and follow their setting
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run main/othervm -Xmx64m -Xlog:gc+director:file=director.log:none DirectorEvents
 */

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import jdk.jfr.EventType;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import jdk.jfr.consumer.RecordingStream;
import support.Check;
import support.Child;

public class DirectorEvents {
    private static final String NAME = "bromo.DirectorDecision";
    private static final Path FILE = Path.of("decisions.jfr");

    public static void main(String[] args) throws Exception {
        isListedOnce();
        Check.equal(List.of(), record(recording -> recording.disable(NAME)));
        Check.equal(List.of(), record(recording -> recording.disable("jdk.GarbageCollection")));
        saysWhatTheLogSays(record(recording -> { }));
        isStreamed();
        isReadByTheTool();
    }

    private static void isListedOnce() {
        List<EventType> types = FlightRecorder.getFlightRecorder().getEventTypes().stream()
                .filter(type -> type.getName().equals(NAME))
                .toList();
        Check.equal(1, types.size());
        Check.equal("Director Decision", types.get(0).getLabel());
        Check.equal(List.of("enabled=true"), types.get(0).getSettingDescriptors().stream()
                .map(setting -> setting.getName() + "=" + setting.getDefaultValue())
                .toList());
    }

    private static List<RecordedEvent> record(Consumer<Recording> configure) throws IOException {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.GarbageCollection");
            configure.accept(recording);
            recording.start();
            System.gc();
            recording.stop();
            recording.dump(FILE);
        }
        return RecordingFile.readAllEvents(FILE).stream()
                .filter(event -> event.getEventType().getName().equals(NAME))
                .toList();
    }

    private static void saysWhatTheLogSays(List<RecordedEvent> events) throws IOException {
        Check.that(events.stream().anyMatch(DirectorEvents::plansEden), "eden is planned after a collection");
        String log = Files.readString(Path.of("director.log"));
        for (RecordedEvent event : events) {
            String line = "%s: %s | %s %s\n".formatted(
                    event.getString("rule"),
                    event.getString("reason"),
                    event.getString("facts"),
                    event.getString("outcome"));
            Check.contains(line, log);
        }
    }

    private static boolean plansEden(RecordedEvent event) {
        return event.getString("question").equals("young generation") && event.getString("outcome").startsWith("eden=");
    }

    private static void isStreamed() throws Exception {
        CompletableFuture<String> facts = new CompletableFuture<>();
        try (RecordingStream stream = new RecordingStream()) {
            stream.enable("jdk.GarbageCollection");
            stream.onEvent(NAME, event -> {
                if (plansEden(event)) {
                    facts.complete(event.getString("facts"));
                }
            });
            stream.startAsync();
            System.gc();
            Check.contains("goal=", facts.get());
        }
    }

    private static void isReadByTheTool() throws Exception {
        Child.tool("jfr", "print", "--events", NAME, FILE.toString()).run()
                .exits(0)
                .mentions("question = \"young generation\"");
        Child.tool("jfr", "summary", FILE.toString()).run().exits(0).mentions(NAME);
    }
}

/*
 * @test
 * @summary Event classes are initialised on demand and while recordings start and stop, and no event is lost
 * @library /lib
 * @run main/othervm Registration
 */

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import jdk.jfr.Event;
import jdk.jfr.EventType;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import support.Check;

public class Registration {
    private static final int CLASSES = 30;

    @Name("test.Visit")
    public static class Visit extends Event {}

    @Name("test.Unused")
    static class Unused extends Event {}

    public static void main(String[] args) throws Exception {
        Check.equal("test.Unused", EventType.getEventType(Unused.class).getName());
        Path file = Path.of("visits.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            AtomicBoolean isDone = new AtomicBoolean();
            Thread rotator = new Thread(() -> rotateUntil(isDone));
            rotator.start();
            for (int count = 0; count < CLASSES; count++) {
                commitFromNewLoader();
            }
            isDone.set(true);
            rotator.join();
            recording.dump(file);
        }
        Check.equal(CLASSES, RecordingFile.readAllEvents(file).size());
    }

    static void rotateUntil(AtomicBoolean isDone) {
        while (!isDone.get()) {
            try (Recording other = new Recording()) {
                other.start();
            }
        }
    }

    static void commitFromNewLoader() throws Exception {
        URL[] classes = {Registration.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(classes, null)) {
            ((Event) loader.loadClass("Registration$Visit").getConstructor().newInstance()).commit();
        }
    }
}

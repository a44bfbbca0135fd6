/*
 * @test
 * @summary A program that defines and commits JFR events runs, and one that records them is told that it cannot
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run main FlightEvents
 */

import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingStream;
import support.Check;

public class FlightEvents {
    @Name("example.Request")
    @Label("Request")
    static class Request extends Event {
        @Label("Path")
        String path;
    }

    public static void main(String[] args) {
        FlightRecorder.register(Request.class);
        FlightRecorder.addPeriodicEvent(Request.class, () -> new Request().commit());
        Request event = new Request();
        event.begin();
        event.path = "/";
        event.end();
        Check.that(!event.isEnabled() && !event.shouldCommit(), "nobody is recording");
        event.commit();
        FlightRecorder.unregister(Request.class);

        Check.that(!FlightRecorder.isAvailable(), "the program can ask first");
        String refusal = "Flight Recorder is not supported";
        Check.contains(refusal, Check.thrown(IllegalStateException.class, Recording::new).getMessage());
        Check.contains(refusal, Check.thrown(IllegalStateException.class, RecordingStream::new).getMessage());
    }
}

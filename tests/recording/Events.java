/*
 * @test
 * @summary A recording has the program's own events, those of the JDK, and those of the VM
 * @library /lib
 * @run main/othervm Events
 */

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import jdk.jfr.consumer.RecordingStream;
import support.Check;

public class Events {
    private static final int REQUESTS = 3_000;

    static volatile Object sink;

    @Name("test.Request")
    static class Request extends Event {
        int number;
        String path;
        Class<?> handler;
    }

    static class Gate {}

    public static void main(String[] args) throws Exception {
        commit(-1);
        List<RecordedEvent> events = record();
        List<RecordedEvent> requests = named(events, "test.Request");
        Check.equal(REQUESTS, requests.size());
        Check.equal(REQUESTS * (REQUESTS - 1) / 2, requests.stream().mapToLong(event -> event.getInt("number")).sum());
        Check.equal(1, requests.stream().map(request -> request.getClass("handler").getId()).distinct().count());
        for (RecordedEvent request : requests) {
            Check.equal("/a/path/that/is/long/enough/to/be/pooled", request.getString("path"));
            Check.equal("Events", request.getClass("handler").getName());
            Check.equal("commit", topMethod(request));
            Check.equal(Thread.currentThread().getName(), request.getThread().getJavaName());
        }
        Check.that(has(events, "jdk.GarbageCollection", "cause", "System.gc()"), "the collection is recorded");
        Check.that(has(events, "jdk.JavaMonitorWait", "monitorClass.name", "Events$Gate"), "and the wait");
        Check.that(has(events, "jdk.ThreadPark", "parkedClass.name", "Events$Gate"), "and the park");
        Check.that(has(events, "jdk.ThreadStart", "thread.javaName", "short-lived"), "and the thread");
        Check.that(has(events, "jdk.ClassLoad", "loadedClass.name", "Events$Gate"), "and the class");
        Check.that(has(events, "jdk.JavaErrorThrow", "message", "planted"), "and the JDK's own event");
        Check.equal(ProcessHandle.current().pid(), named(events, "jdk.JVMInformation").get(0).getLong("pid"));
        streamSamples("jdk.ExecutionSample", "spin", Events::spin);
        streamSamples("jdk.ObjectAllocationSample", "allocate", Events::allocate);
    }

    static void commit(int number) {
        Request request = new Request();
        request.number = number;
        request.path = "/a/path/that/is/long/enough/to/be/pooled";
        request.handler = Events.class;
        request.commit();
    }

    static List<RecordedEvent> record() throws Exception {
        try (Recording recording = new Recording()) {
            for (String name : List.of("GarbageCollection", "JavaMonitorWait", "ThreadPark", "ThreadStart", "ClassLoad",
                    "JavaErrorThrow", "JVMInformation")) {
                recording.enable("jdk." + name).withThreshold(Duration.ZERO);
            }
            recording.start();
            for (int number = 0; number < REQUESTS; number++) {
                commit(number);
                if (number % 1_000 == 500) {
                    beginAnotherChunk();
                }
            }
            causeEvents();
            recording.stop();
            recording.dump(Path.of("events.jfr"));
        }
        return RecordingFile.readAllEvents(Path.of("events.jfr"));
    }

    static void beginAnotherChunk() {
        try (Recording other = new Recording()) {
            other.start();
        }
    }

    static void causeEvents() throws InterruptedException {
        System.gc();
        Gate gate = new Gate();
        synchronized (gate) {
            gate.wait(1);
        }
        LockSupport.parkNanos(gate, 1_000_000);
        Thread thread = new Thread(() -> sink = new Error("planted"), "short-lived");
        thread.start();
        thread.join();
    }

    static void streamSamples(String name, String method, Runnable work) {
        CountDownLatch wanted = new CountDownLatch(3);
        try (RecordingStream stream = new RecordingStream()) {
            stream.enable(name).withPeriod(Duration.ofMillis(10)).withStackTrace();
            stream.onEvent(name, sample -> {
                if (sample.getStackTrace() != null && topMethod(sample).equals(method)) {
                    wanted.countDown();
                }
            });
            stream.startAsync();
            while (wanted.getCount() > 0) {
                work.run();
            }
        }
    }

    static void spin() {
        long seed = 1;
        for (int count = 0; count < 100_000; count++) {
            seed = seed * 31 + (seed >>> 7);
        }
        sink = seed;
    }

    static void allocate() {
        sink = new byte[50_000];
        LockSupport.parkNanos(1_000_000);
    }

    static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
        return events.stream().filter(event -> event.getEventType().getName().equals(name)).toList();
    }

    static boolean has(List<RecordedEvent> events, String name, String field, String value) {
        String outermost = field.split("\\.")[0];
        return named(events, name).stream()
                .anyMatch(event -> event.getValue(outermost) != null && value.equals(event.getValue(field)));
    }

    static String topMethod(RecordedEvent event) {
        return event.getStackTrace().getFrames().get(0).getMethod().getName();
    }
}

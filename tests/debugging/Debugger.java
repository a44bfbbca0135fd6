import com.sun.jdi.Bootstrap;
import com.sun.jdi.IntegerValue;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.VMDisconnectEvent;
import com.sun.jdi.event.VMStartEvent;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.EventRequestManager;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import support.Check;
import support.Child;

/** Drives another VM through the JDK's debugging interface. */
final class Debugger {
    final VirtualMachine vm;
    final EventRequestManager requests;
    /** The thread of the last breakpoint. */
    ThreadReference thread;

    Debugger(String port) throws Exception {
        AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(candidate -> candidate.name().endsWith("SocketAttach"))
                .findFirst()
                .orElseThrow();
        var arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("127.0.0.1");
        arguments.get("port").setValue(port);
        vm = connector.attach(arguments);
        requests = vm.eventRequestManager();
    }

    /** A program that is being debugged, and the file that has its output. */
    record Target(Process process, Path log) {
        static Target start(String... arguments) throws Exception {
            Path log = Files.createTempFile(Path.of("."), "target", ".log");
            return new Target(Child.java(arguments).start(log), log);
        }

        /** Waits until the output has a match, and returns its first group. */
        String await(String pattern) throws Exception {
            while (true) {
                boolean wasAlive = process.isAlive();
                Matcher matcher = Pattern.compile(pattern).matcher(Files.readString(log));
                if (matcher.find()) {
                    return matcher.group(1);
                }
                Check.that(wasAlive, "it prints " + pattern + ", and not only " + Files.readString(log));
                Thread.sleep(10);
            }
        }
    }

    static Target startSuspended(String mainClass) throws Exception {
        return Target.start("-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0", mainClass);
    }

    /** Attaches to a program that has yet to start, and lets it run until its class is ready for breakpoints. */
    static Debugger attach(Target target, String mainClass) throws Exception {
        Debugger debugger = new Debugger(target.await("address: (\\d+)\n"));
        debugger.await(VMStartEvent.class);
        var request = debugger.requests.createClassPrepareRequest();
        request.addClassFilter(mainClass);
        debugger.runUntil(request, ClassPrepareEvent.class);
        return debugger;
    }

    <T extends Event> T await(Class<T> wanted) throws InterruptedException {
        while (true) {
            for (Event event : vm.eventQueue().remove()) {
                if (wanted.isInstance(event)) {
                    return wanted.cast(event);
                }
                Check.that(!(event instanceof VMDisconnectEvent), "the program lasts until a " + wanted.getName());
            }
        }
    }

    /** The request is deleted once it has been answered. */
    <T extends Event> T runUntil(EventRequest request, Class<T> wanted) throws InterruptedException {
        request.enable();
        vm.resume();
        T event = await(wanted);
        requests.deleteEventRequest(request);
        return event;
    }

    ReferenceType type(String name) {
        return vm.classesByName(name).get(0);
    }

    void runTo(String className, String method) throws InterruptedException {
        var location = type(className).methodsByName(method).get(0).location();
        thread = runUntil(requests.createBreakpointRequest(location), BreakpointEvent.class).thread();
    }

    String methodAt(int depth) throws Exception {
        return thread.frame(depth).location().method().name();
    }

    Value local(int depth, String name) throws Exception {
        StackFrame frame = thread.frame(depth);
        return frame.getValue(frame.visibleVariableByName(name));
    }

    int intLocal(int depth, String name) throws Exception {
        return ((IntegerValue) local(depth, name)).value();
    }

    void setLocal(int depth, String name, int value) throws Exception {
        StackFrame frame = thread.frame(depth);
        frame.setValue(frame.visibleVariableByName(name), vm.mirrorOf(value));
    }
}

/*
 * @test
 * @summary A debugger comes to a process that was not started for one, and never sees a wrong value
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @build Debugger
 * @compile -g LateDebugger.java
 * @run main LateDebugger
 */

import com.sun.jdi.ClassType;
import com.sun.jdi.InconsistentDebugInfoException;
import com.sun.jdi.InternalException;
import com.sun.jdi.event.BreakpointEvent;
import java.net.InetAddress;
import java.net.ServerSocket;
import support.Check;
import support.Child;

public class LateDebugger {
    private static final String PROGRAM = "LateDebugger$Program";

    static class Program {
        static volatile boolean isDone;

        public static void main(String[] args) {
            int dropped = args.length + 41;
            long rounds = 0;
            while (!isDone) {
                if (++rounds == 200_000) {
                    System.out.println("state: hot");
                }
                tick(3);
            }
            System.out.println("state: done");
        }

        static void tick(int amount) {}
    }

    public static void main(String[] args) throws Exception {
        Debugger.Target target = Debugger.Target.start(PROGRAM);
        try {
            target.await("state: (hot)");
            String process = Long.toString(target.process().pid());
            try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                start(process, Integer.toString(taken.getLocalPort())).mentions("Cannot listen");
            }
            String answer = start(process, "0").mentions("Address : 127.0.0.1:").out;
            start(process, "0").mentions("started already");
            debug(new Debugger(answer.substring(answer.lastIndexOf(':') + 1).strip()));
            target.await("state: (done)");
            Check.equal(0, target.process().waitFor());
        } finally {
            target.process().destroyForcibly();
        }
    }

    static Child.Result start(String process, String address) throws Exception {
        return Child.tool("jcmd", process, "VM.start_java_debugging", address).run();
    }

    static void debug(Debugger debugger) throws Exception {
        var program = (ClassType) debugger.type(PROGRAM);
        debugger.requests.createBreakpointRequest(program.methodsByName("tick").get(0).location()).enable();
        debugger.thread = debugger.await(BreakpointEvent.class).thread();
        Check.equal(3, debugger.intLocal(0, "amount"));
        try {
            Check.equal(41, debugger.intLocal(1, "dropped"));
        } catch (InternalException | InconsistentDebugInfoException missing) {
            Check.contains("35", missing.getMessage());
        }
        program.setValue(program.fieldByName("isDone"), debugger.vm.mirrorOf(true));
        debugger.vm.dispose();
    }
}

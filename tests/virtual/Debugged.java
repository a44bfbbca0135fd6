/*
 * @test
 * @summary A debugger follows a virtual thread across a yield, and reads the locals of one that is parked
 * @requires jdk.version.major >= 21
 * @library /lib /debugging
 * @build Debugger
 * @compile -g Debugged.java
 * @run main Debugged
 */

import com.sun.jdi.ThreadReference;
import com.sun.jdi.event.StepEvent;
import com.sun.jdi.request.StepRequest;
import java.util.concurrent.locks.LockSupport;
import support.Check;

public class Debugged {
    private static final String PROGRAM = "Debugged$Program";

    static class Program {
        public static void main(String[] args) throws Exception {
            Thread parked = Thread.ofVirtual().start(() -> park(17));
            while (parked.getState() != Thread.State.WAITING) {
                Thread.sleep(1);
            }
            Thread.ofVirtual().start(() -> work(1, parked)).join();
        }

        static void park(int mark) {
            LockSupport.park();
        }

        static void work(int count, Thread parked) {
            LockSupport.parkNanos(1_000_000);
            count++;
            System.out.println("result: " + count);
        }
    }

    public static void main(String[] args) throws Exception {
        Debugger.Target target = Debugger.startSuspended(PROGRAM);
        try {
            Debugger debugger = Debugger.attach(target, PROGRAM);
            debugger.runTo(PROGRAM, "work");
            ThreadReference worker = debugger.thread;
            Check.that(worker.isVirtual(), "the breakpoint is the virtual thread's");
            var step = debugger.requests.createStepRequest(worker, StepRequest.STEP_LINE, StepRequest.STEP_OVER);
            Check.equal(worker, debugger.runUntil(step, StepEvent.class).thread());
            Check.equal("work", debugger.methodAt(0));
            debugger.setLocal(0, "count", 10);

            debugger.thread = (ThreadReference) debugger.local(0, "parked");
            int depth = 0;
            while (!debugger.thread.frame(depth).location().declaringType().name().equals(PROGRAM)) {
                depth++;
            }
            Check.equal(17, debugger.intLocal(depth, "mark"));
            debugger.vm.dispose();
            Check.equal("11", target.await("result: (.*)\n"));
        } finally {
            target.process().destroyForcibly();
        }
    }
}

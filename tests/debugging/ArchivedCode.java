/*
 * @test
 * @summary A debugged program takes code from the default archive, but none that would run past a breakpoint
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressDeopt == null
 * @library /lib
 * @build Debugger
 * @run main ArchivedCode
 */

import com.sun.jdi.event.BreakpointEvent;
import java.time.temporal.ChronoField;
import support.Check;

public class ArchivedCode {
    private static final String PROGRAM = "ArchivedCode$Program";
    private static final int ROUNDS = 2000;

    static class Program {
        public static void main(String[] args) {
            long sum = 0;
            for (int round = 1; round <= ROUNDS; round++) {
                sum += ChronoField.YEAR.checkValidValue(round) + Math.floorMod((long) round, 2L);
            }
            System.out.println("sum: " + sum);
        }
    }

    public static void main(String[] args) throws Exception {
        String agent = "-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0";
        Debugger.Target target = Debugger.Target.start(agent, "-Xlog:cds=debug", PROGRAM);
        try {
            Debugger debugger = Debugger.attach(target, PROGRAM);
            var inlined = debugger.type("java.time.temporal.ValueRange").methodsByName("isValidValue").get(0);
            var request = debugger.requests.createBreakpointRequest(inlined.location());
            request.addCountFilter(ROUNDS);
            debugger.thread = debugger.runUntil(request, BreakpointEvent.class).thread();
            Check.equal(Integer.toString(ROUNDS), debugger.local(0, "value").toString());
            debugger.vm.dispose();
            Check.equal("2002000", target.await("sum: (\\d+)\n"));
            target.await("(Using) the optimised code of java.lang.Math::floorMod");
            target.await("(Leaving out) the optimised code of java.time.temporal.ChronoField::checkValidValue");
        } finally {
            target.process().destroyForcibly();
        }
    }
}

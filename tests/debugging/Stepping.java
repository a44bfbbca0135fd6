/*
 * @test
 * @summary A debugger stops, steps, watches, changes frames and swaps code, in code that has been optimised
 * @library /lib
 * @build Debugger
 * @compile -g Stepping.java
 * @run main Stepping
 */

import com.sun.jdi.IntegerValue;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.event.ExceptionEvent;
import com.sun.jdi.event.MethodExitEvent;
import com.sun.jdi.event.ModificationWatchpointEvent;
import com.sun.jdi.event.StepEvent;
import com.sun.jdi.request.StepRequest;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import support.Check;

public class Stepping {
    private static final String PROGRAM = "Stepping$Program";

    static class Program {
        static int total;

        record Pair(int first, int second) {}

        public static void main(String[] args) {
            for (int round = 1; round <= 30_000; round++) {
                total += outer(round);
            }
            int doubled = twice(4);
            int forced = twice(5);
            try {
                Integer.parseInt("no number");
            } catch (NumberFormatException expected) {
                total = doubled + forced;
            }
            System.out.println("result: " + total + " " + greeting());
        }

        static int outer(int round) {
            Pair pair = new Pair(round, 7);
            int unused = round + 1;
            int extra = 0;
            if (round % 10_000 == 0) {
                rare();
            }
            return pair.second() + extra;
        }

        static void rare() {}

        static int twice(int number) {
            return 2 * number;
        }

        static String greeting() {
            return "old code";
        }
    }

    public static void main(String[] args) throws Exception {
        Debugger.Target target = Debugger.startSuspended(PROGRAM);
        try {
            Debugger debugger = Debugger.attach(target, PROGRAM);
            Check.equal(List.of(), debugger.type(PROGRAM).methodsByName("rare").get(0).variables());
            readAndSetLocals(debugger);
            leaveFrames(debugger);
            catchAndWatch(debugger);
            swapCode(debugger);
            debugger.vm.dispose();
            Check.equal("105 new code", target.await("result: (.*)\n"));
            Check.equal(0, target.process().waitFor());
        } finally {
            target.process().destroyForcibly();
        }
    }

    static void readAndSetLocals(Debugger debugger) throws Exception {
        for (int round = 10_000; round <= 30_000; round += 10_000) {
            debugger.runTo(PROGRAM, "rare");
            Check.equal("outer", debugger.methodAt(1));
            Check.equal(round + 1, debugger.intLocal(1, "unused"));
            ObjectReference pair = (ObjectReference) debugger.local(1, "pair");
            Check.equal(debugger.vm.mirrorOf(round), pair.getValue(pair.referenceType().fieldByName("first")));
        }
        debugger.setLocal(1, "extra", 100);
        step(debugger, StepRequest.STEP_OUT);
        Check.equal("outer", debugger.methodAt(0));
        var exits = debugger.requests.createMethodExitRequest();
        exits.addClassFilter(PROGRAM);
        Check.equal(debugger.vm.mirrorOf(107), debugger.runUntil(exits, MethodExitEvent.class).returnValue());
    }

    static void step(Debugger debugger, int depth) throws Exception {
        var request = debugger.requests.createStepRequest(debugger.thread, StepRequest.STEP_LINE, depth);
        debugger.runUntil(request, StepEvent.class);
    }

    static void leaveFrames(Debugger debugger) throws Exception {
        debugger.runTo(PROGRAM, "twice");
        debugger.setLocal(0, "number", 3);
        debugger.thread.popFrames(debugger.thread.frame(0));
        Check.equal("main", debugger.methodAt(0));
        step(debugger, StepRequest.STEP_INTO);
        Check.equal(3, debugger.intLocal(0, "number"));
        debugger.runTo(PROGRAM, "twice");
        Check.equal(5, debugger.intLocal(0, "number"));
        debugger.thread.forceEarlyReturn(debugger.vm.mirrorOf(99));
    }

    static void catchAndWatch(Debugger debugger) throws Exception {
        var exceptions = debugger.requests.createExceptionRequest(null, true, true);
        exceptions.addClassFilter("java.lang.Integer");
        ExceptionEvent thrown = debugger.runUntil(exceptions, ExceptionEvent.class);
        Check.equal("java.lang.NumberFormatException", thrown.exception().referenceType().name());
        Check.equal("main", thrown.catchLocation().method().name());

        var watch = debugger.requests.createModificationWatchpointRequest(debugger.type(PROGRAM).fieldByName("total"));
        ModificationWatchpointEvent write = debugger.runUntil(watch, ModificationWatchpointEvent.class);
        Check.equal(30_000 * 7 + 100, ((IntegerValue) write.valueCurrent()).value());
        Check.equal(6 + 99, ((IntegerValue) write.valueToBe()).value());
    }

    static void swapCode(Debugger debugger) throws Exception {
        try (var file = Stepping.class.getResourceAsStream(PROGRAM + ".class")) {
            String text = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
            byte[] changed = text.replace("old code", "new code").getBytes(StandardCharsets.ISO_8859_1);
            debugger.vm.redefineClasses(Map.of(debugger.type(PROGRAM), changed));
        }
        Check.that(!debugger.thread.frame(0).location().method().isObsolete(), "an unchanged method stays current");
        debugger.runTo(PROGRAM, "greeting");
    }
}

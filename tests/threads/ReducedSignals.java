/*
 * @test
 * @summary Under -Xrs, the signals for shutdown cannot be handled, and no handler of another is called
 * @requires vm.compMode == "null" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @modules java.base/jdk.internal.misc
 * @library /lib
 * @run main/othervm -Xrs ReducedSignals
 */

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import jdk.internal.misc.Signal;
import support.Check;

public class ReducedSignals {
    public static void main(String[] args) throws Exception {
        var calls = new Semaphore(0);
        Signal.Handler handler = signal -> calls.release();
        for (String name : new String[] {"HUP", "INT", "QUIT", "TERM"}) {
            Check.thrown(IllegalArgumentException.class, () -> Signal.handle(new Signal(name), handler));
        }

        // Without a handler, this one would end the process.
        Signal other = new Signal("ALRM");
        Signal.handle(other, handler);
        Signal.raise(other);
        Check.that(!calls.tryAcquire(300, TimeUnit.MILLISECONDS), "the handler is not called");
    }
}

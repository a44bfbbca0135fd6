/*
 * @test
 * @summary A virtual thread that cannot leave its carrier parks there; continuations nest, and say why they are pinned
 * @requires jdk.version.major >= 21
 * @modules java.base/jdk.internal.vm
 * @library /lib
 * @run main/othervm Pinning
 */

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;
import support.Check;
import support.Virtual;

public class Pinning {
    static final ContinuationScope OUTER = new ContinuationScope("outer");
    static final ContinuationScope INNER = new ContinuationScope("inner");

    static class Sleeper {
        static final String STATE;

        static {
            LockSupport.parkNanos(2_000_000);
            STATE = "rested";
        }
    }

    static class Yielder {
        static final String OUTCOME = tryYield();
    }

    static String tryYield() {
        try {
            return "yielded: " + Continuation.yield(OUTER);
        } catch (IllegalStateException pinned) {
            return pinned.getMessage();
        }
    }

    public static void main(String[] args) throws Exception {
        Check.equal("rested", Virtual.start(() -> Sleeper.STATE).result());
        // For a continuation that is no virtual thread, HotSpot's reasons differ from release to release.
        if (System.getProperty("java.vm.name").contains("bromo")) {
            reasons();
        }
        nesting();
    }

    static void reasons() {
        List<String> seen = new ArrayList<>();
        new Continuation(OUTER, () -> {
            seen.add(Yielder.OUTCOME);
            synchronized (seen) {
                seen.add(tryYield());
            }
            Continuation.pin();
            seen.add(tryYield());
            Continuation.unpin();
            Check.thrown(IllegalStateException.class, Continuation::unpin);
            Check.equal(false, Continuation.isPinned(OUTER));
        }).run();
        Check.equal(List.of("Pinned: NATIVE", "Pinned: MONITOR", "Pinned: CRITICAL_SECTION"), seen);
    }

    static void nesting() {
        StringBuilder steps = new StringBuilder();
        Continuation outer = new Continuation(OUTER, () -> {
            Continuation inner = new Continuation(INNER, () -> {
                steps.append('a');
                Continuation.yield(OUTER);
                steps.append('c');
                Continuation.yield(INNER);
                steps.append('e');
            });
            inner.run();
            steps.append('d');
            inner.run();
        });
        outer.run();
        steps.append('b');
        // It goes on above a monitor that was not held when it stopped.
        synchronized (steps) {
            outer.run();
        }
        Check.equal("abcde", steps.toString());
        Check.that(outer.isDone(), "it has ended");
    }
}

/*
 * @test
 * @summary An object is finalized only if Object's constructor has run on it, in every tier
 * @library /lib
 * @run main/othervm -Xbatch -XX:CompileThresholdScaling=0.02 Resurrection
 */

import java.util.concurrent.atomic.AtomicInteger;
import support.Check;

@SuppressWarnings({"deprecation", "removal"})
public class Resurrection {
    static final AtomicInteger CONSTRUCTED = new AtomicInteger();
    static final AtomicInteger REFUSED = new AtomicInteger();

    static class Guarded {
        boolean isWhole;

        Guarded(boolean isAllowed) {
            this(check(isAllowed));
        }

        private Guarded(String permit) {
            isWhole = true;
        }

        static String check(boolean isAllowed) {
            if (!isAllowed) {
                throw new SecurityException();
            }
            return "permit";
        }
    }

    static class Intruder extends Guarded {
        Intruder(boolean isAllowed) {
            super(isAllowed);
        }

        @Override
        protected void finalize() {
            (isWhole ? CONSTRUCTED : REFUSED).incrementAndGet();
        }
    }

    static void attempt(boolean isAllowed) {
        try {
            new Guarded(true);
            new Intruder(isAllowed);
        } catch (SecurityException expected) {
            Check.that(!isAllowed, "only the others are refused");
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int round = 0; round < 1000; round++) {
            attempt(round % 2 == 0);
        }
        while (CONSTRUCTED.get() < 500) {
            System.gc();
            System.runFinalization();
        }
        Check.equal(500, CONSTRUCTED.get());
        Check.equal(0, REFUSED.get());
    }
}

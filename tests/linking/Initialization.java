/*
 * @test
 * @summary What starts class initialisation and in which order; failures; cycles in one thread; and other threads
 *     waiting for it
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @build Initialization
 * @run driver support.Transcript Initialization
 */

/*
 * @test id=stress
 * @summary The same, with forced collections far enough apart for it to finish
 * @requires vm.opt.StressGC != null
 * @library /lib
 * @build Initialization
 * @run driver support.Transcript -XX:StressGC=10000 Initialization
 */

import static support.Transcript.report;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import support.Transcript.Body;

public class Initialization {
    static final List<String> events = Collections.synchronizedList(new ArrayList<>());

    static int note(String s) {
        events.add(s);
        return 1;
    }

    interface Bare {
        int X = note("Bare");
    }
    interface Top {
        int X = note("Top");

        default void top() {}
    }
    interface Middle extends Top, Bare {
        int Y = note("Middle");
    }
    interface Side {
        int Z = note("Side");

        default void side() {}
    }

    static class Parent implements Side {
        static int inherited = note("Parent");
    }

    static class Child extends Parent implements Middle {
        static {
            note("Child");
        }
    }

    interface Upper {
        int X = note("Upper");

        default void m() {}
    }
    interface Lower extends Upper {
        int Y = note("Lower");
    }

    static class Owner {
        static int field = note("Owner");
    }

    static class Heir extends Owner {
        static {
            note("Heir");
        }
    }

    static class Passive {
        static final String CONSTANT = "constant";
        static {
            note("Passive");
        }

        static void m() {}
    }

    static class Made {
        static {
            note("Made");
        }

        Made(int x) {
            note("constructor");
        }
    }

    static class Written {
        static int field = 5 * note("Written");
    }

    static class Ping {
        static int value = Pong.value + 1;
    }

    static class Pong {
        static int value = Ping.value + 10;
    }

    static class Trunk {
        static int seen = Twig.value + note("Trunk");
    }

    static class Twig extends Trunk {
        static int value = 40 + note("Twig");
    }

    static class Fails {
        static Fails escaped;
        static {
            leaked = new Fails();
            if (note("Fails") > 0) {
                throw new IllegalStateException();
            }
        }

        int alive() {
            return 3;
        }
    }

    static class FailsChild extends Fails {
        static {
            note("FailsChild");
        }
    }

    static class FailsWithError {
        static int x;
        static {
            if (note("FailsWithError") > 0) {
                throw new AssertionError();
            }
        }
    }

    static Fails leaked;

    static final CountDownLatch entered = new CountDownLatch(1);
    static final CountDownLatch failing = new CountDownLatch(1);

    static class Slow {
        static int value;

        static int get() {
            return value;
        }

        static {
            // get() becomes hot while its class is unfinished; other threads must still wait at its entry.
            for (int i = 0; i < 500_000; i++) {
                value += readSlow() & 1 | 1;
            }
            entered.countDown();
            pause();
            value = -note("Slow");
        }
    }

    static class SlowFailure {
        static int value;
        static {
            failing.countDown();
            pause();
            if (note("SlowFailure") > 0) {
                throw new IllegalStateException();
            }
        }
    }

    static int readSlow() {
        return Slow.get();
    }

    static void pause() {
        try {
            Thread.sleep(200);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void step(String label, Body body) {
        events.clear();
        report(label, body);
        System.out.println(label + " ran: " + events);
    }

    static List<String> race(CountDownLatch started, Callable<Object> use) throws Exception {
        List<FutureTask<String>> tasks = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            boolean late = i > 0;
            tasks.add(new FutureTask<>(() -> {
                if (late) {
                    Thread.currentThread().interrupt();
                }
                try {
                    return use.call() + "/" + Thread.interrupted();
                } catch (LinkageError e) {
                    return e.getClass().getSimpleName() + "/" + Thread.interrupted();
                }
            }));
            new Thread(tasks.get(i)).start();
            started.await();
        }
        List<String> results = new ArrayList<>();
        for (FutureTask<String> t : tasks) {
            results.add(t.get());
        }
        return results;
    }

    public static void main(String[] args) {
        step("superclass, then interfaces with defaults", () -> new Child() != null);
        step("an interface leaves its parent", () -> Lower.Y);
        step("inherited field", () -> Heir.field);
        step("passive uses",
                ()
                        -> Passive.CONSTANT + new Passive[2][2].length + Passive.class.getDeclaredMethods().length
                        + ((Object) args instanceof Passive)
                        + Class.forName("Initialization$Passive", false, Passive.class.getClassLoader()).getSimpleName()
                        + Class.forName("[LInitialization$Passive;").isArray());
        step("reflective call", () -> Passive.class.getDeclaredMethod("m").invoke(null));
        step("new before its arguments", () -> new Made(note("argument")) != null);
        step("value before putstatic", () -> {
            Written.field = note("value");
            return Written.field;
        });
        step("cycle", () -> Ping.value + " " + Pong.value);
        step("superclass reads its subclass", () -> Twig.value + " " + Trunk.seen);
        step("failure", () -> Fails.escaped);
        step("after failure", () -> Fails.escaped);
        step("subclass of a failure", () -> new FailsChild());
        step("instance of a failure", () -> leaked.alive());
        step("forName of a failure", () -> Class.forName("Initialization$Fails"));
        step("an Error is not wrapped", () -> FailsWithError.x);
        step("after the Error", () -> FailsWithError.x);
        step("other threads wait", () -> race(entered, () -> readSlow()));
        step("other threads see the failure", () -> race(failing, () -> SlowFailure.value));
    }
}

/*
 * @test
 * @summary Signals that end a process run its shutdown hooks, and a program can handle signals itself
 * @library /lib
 * @modules java.base/jdk.internal.misc
 * @run main Signals
 */

import java.util.concurrent.SynchronousQueue;
import jdk.internal.misc.Signal;
import support.Check;
import support.Child;

public class Signals {
    public static void main(String[] args) throws Exception {
        Child.java(Victim.class.getName()).run().exits(128 + 15).mentions("hook ran");

        SynchronousQueue<String> received = new SynchronousQueue<>();
        Signal user = new Signal("USR1");
        Check.equal(10, user.getNumber());
        Signal.Handler handler = signal -> {
            try {
                received.put(signal + " on a daemon: " + Thread.currentThread().isDaemon());
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        };
        Check.equal(Signal.Handler.SIG_DFL, Signal.handle(user, handler));
        for (int i = 0; i < 3; i++) {
            Signal.raise(user);
            Check.equal("SIGUSR1 on a daemon: true", received.take());
        }
        Victim.send("USR1");
        Check.equal("SIGUSR1 on a daemon: true", received.take());

        Check.equal(handler, Signal.handle(user, Signal.Handler.SIG_IGN));
        Victim.send("USR1");
        Victim.send("PIPE");

        Check.thrown(IllegalArgumentException.class, () -> new Signal("NONSENSE"));
        Check.thrown(IllegalArgumentException.class, () -> Signal.handle(new Signal("KILL"), handler));
        Check.thrown(IllegalArgumentException.class, () -> Signal.handle(new Signal("SEGV"), handler));
    }

    public static class Victim {
        /** Sends a signal to this process from another. */
        static void send(String signal) throws Exception {
            new ProcessBuilder("sh", "-c", "kill -" + signal + " " + ProcessHandle.current().pid()).start().waitFor();
        }

        public static void main(String[] args) throws Exception {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
            send("TERM");
            Thread.currentThread().join();
        }
    }
}

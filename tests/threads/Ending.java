/*
 * @test
 * @summary How the VM ends: main dies of an exception, a user thread carries on, daemons never stop, hooks run, and
 *     the exit code is 1
 * @library /lib
 * @build Ending
 * @run driver support.Transcript Ending
 */

import static support.Transcript.report;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

public class Ending {
    static volatile Object garbage;
    static volatile long progress;

    static void daemon(Task task) {
        Thread t = new Thread(() -> {
            try {
                task.run();
            } catch (Exception e) {
                System.out.println("daemon ended: " + e);
            }
        });
        t.setDaemon(true);
        t.start();
    }

    interface Task {
        void run() throws Exception;
    }

    static Thread start(Task task) {
        Thread t = new Thread(() -> {
            try {
                task.run();
            } catch (Throwable e) {
                System.out.println("unexpected in a thread: " + e);
            }
        });
        t.start();
        return t;
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        Runtime runtime = Runtime.getRuntime();
        System.out.println("main: " + main.getName() + " " + main.getThreadGroup().getName() + " "
                + main.getThreadGroup().getParent().getName() + " " + main.getPriority() + " " + main.isDaemon() + " "
                + main.getContextClassLoader().getName());
        Object held = new Object();
        daemon(() -> {
            while (true) {
                garbage = new long[100];
                progress++;
            }
        });
        daemon(() -> {
            synchronized (held) {
                try {
                    Thread.sleep(Long.MAX_VALUE);
                } finally {
                    System.out.println("a daemon's finally block ran");
                }
            }
        });
        daemon(() -> {
            synchronized (held) {
                Thread.sleep(Long.MAX_VALUE);
            }
        });
        daemon(() -> {
            for (long i = 1; i != 0; i = i * 6364136223846793005L | 1) {
                continue;
            }
        });

        Thread failing = new Thread(() -> { throw new IllegalStateException("first"); }, "failing");
        failing.setUncaughtExceptionHandler((t, e) -> {
            System.out.println("own handler: " + t.getName() + " " + e.getMessage() + " alive " + t.isAlive());
            throw new IllegalStateException("an exception from a handler is ignored");
        });
        failing.start();
        failing.join();
        Thread.setDefaultUncaughtExceptionHandler(
                (t, e) -> System.out.println("default handler: " + t.getName() + " " + e.getMessage()));

        Thread removed = new Thread(() -> System.out.println("a removed hook ran"));
        runtime.addShutdownHook(removed);
        System.out.println("hook removed: " + runtime.removeShutdownHook(removed));
        CountDownLatch firstHook = new CountDownLatch(1);
        runtime.addShutdownHook(new Thread(() -> {
            System.out.println("first hook");
            firstHook.countDown();
        }));
        runtime.addShutdownHook(new Thread(() -> {
            report("hooks run side by side", () -> firstHook.await(10, TimeUnit.SECONDS));
            report("adding a hook now", () -> {
                runtime.addShutdownHook(new Thread());
                return "added";
            });
            report("daemons still run", () -> {
                long seen = progress;
                while (progress == seen) {
                    Thread.sleep(1);
                }
                return true;
            });
            report("collection in a hook", () -> {
                System.gc();
                return Thread.getAllStackTraces().containsKey(main);
            });
        }));
        start(() -> {
            main.join();
            System.out.println("outlived main: " + main.getState());
            start(() -> {
                Thread.sleep(100);
                System.out.println("last user thread");
            });
        });
        throw new UnsupportedOperationException("main fails");
    }
}

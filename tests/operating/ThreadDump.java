/*
 * @test
 * @summary SIGQUIT prints every thread with its locks, and the deadlocks, and the program goes on
 * @library /lib
 * @run driver ThreadDump
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import support.Check;
import support.Child;

public class ThreadDump {
    static class Left {}

    static class Program {
        static final Left LEFT = new Left();
        static final ReentrantLock RIGHT = new ReentrantLock();
        static final Phaser BOTH_HOLD_ONE = new Phaser(2);

        static void leftFirst() {
            synchronized (LEFT) {
                BOTH_HOLD_ONE.arriveAndAwaitAdvance();
                RIGHT.lock();
            }
        }

        static void rightFirst() {
            RIGHT.lock();
            BOTH_HOLD_ONE.arriveAndAwaitAdvance();
            synchronized (LEFT) {
                RIGHT.unlock();
            }
        }

        static synchronized void waitForever() {
            try {
                Program.class.wait();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }

        static Thread start(String name, Runnable work) {
            Thread thread = new Thread(work, name);
            thread.setDaemon(true);
            thread.start();
            return thread;
        }

        public static void main(String[] args) throws Exception {
            Thread left = start("left", Program::leftFirst);
            Thread right = start("right", Program::rightFirst);
            Thread waiter = start("waiter", Program::waitForever);
            while (!RIGHT.hasQueuedThread(left) || LockSupport.getBlocker(left) == null
                    || left.getState() != Thread.State.WAITING || right.getState() != Thread.State.BLOCKED
                    || waiter.getState() != Thread.State.WAITING) {
                Thread.sleep(5);
            }
            new ProcessBuilder("sh", "-c", "kill -3 " + ProcessHandle.current().pid()).start().waitFor();
            // Standard output is a file, and the heap's summary comes last.
            while (!Files.readString(Path.of("/proc/self/fd/1")).contains("Metaspace")) {
                Thread.sleep(5);
            }
            System.out.println("went on");
        }
    }

    private static Matcher find(String text, String... lines) {
        Matcher matcher = Pattern.compile(String.join("\n", lines)).matcher(text);
        Check.that(matcher.find(), "the dump has " + List.of(lines));
        return matcher;
    }

    public static void main(String[] args) throws Exception {
        // HotSpot starts its children with the signal blocked.
        Child program = Child.java("-XX:+PrintConcurrentLocks", "ThreadDump$Program")
                .under(List.of("env", "--block-signal=QUIT"));
        String dump = program.run().exits(0).mentions("went on").out;
        find(dump, "\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d", "Full thread dump .+:");
        boolean isOld = Runtime.version().feature() == 17;
        String monitor = find(dump,
                "\"right\" #\\d+ " + (isOld ? "" : "\\[\\d+] ") + "daemon prio=5 os_prio=\\S+ cpu=\\S+ms elapsed=\\S+s "
                        + "tid=0x\\w{16} nid=" + (isOld ? "0x\\w+" : "\\d+")
                        + " waiting for monitor entry +\\[0x\\w{16}]",
                "   java.lang.Thread.State: BLOCKED \\(on object monitor\\)",
                "\tat ThreadDump.Program.rightFirst\\(ThreadDump.java:\\d+\\)",
                "\t- waiting to lock (<0x\\w{16}>) \\(a ThreadDump.Left\\)").group(1);
        find(dump, "\tat ThreadDump.Program.leftFirst.+", "\t- locked " + monitor + " \\(a ThreadDump.Left\\)");
        find(dump,
                "\"left\" .+ waiting on condition .+",
                "   java.lang.Thread.State: WAITING \\(parking\\)",
                "\tat jdk.internal.misc.Unsafe.park\\(java.base@.*/Native Method\\)",
                "\t- parking to wait for  <0x\\w{16}> \\(a java.util.concurrent.locks.ReentrantLock.NonfairSync\\)");
        find(dump,
                "\t- waiting on (<0x\\w{16}>) \\(a java.lang.Class for ThreadDump.Program\\)",
                "(?:\tat java.lang.Object.wait.+\n)*\tat java.lang.Object.wait.+",
                "\tat ThreadDump.Program.waitForever.+",
                "\t- locked \\1 .+");
        find(dump,
                "Found one Java-level deadlock:",
                "=+",
                "\"left\":",
                "  waiting for ownable synchronizer 0x\\w{16}, \\(a .+NonfairSync\\),",
                "  which is held by \"right\"",
                "",
                "\"right\":",
                "  waiting to lock monitor 0x\\w{16} \\(object 0x\\w{16}, a ThreadDump.Left\\),",
                "  which is held by \"left\"");
        Check.contains("Found 1 deadlock.", dump);
        find(dump, "   Locked ownable synchronizers:", "\t- <0x\\w{16}> \\(a .+NonfairSync\\)");
    }
}

/*
 * @test
 * @summary Traces, walks and dumps show a virtual thread's own frames, mounted or not
 * @requires jdk.version.major >= 21
 * @library /lib
 * @run main/othervm Stacks
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import support.Check;
import support.Child;
import support.Virtual;

public class Stacks {
    static volatile boolean isSpinning;

    public static void main(String[] args) throws Exception {
        Virtual.start(Stacks::own).result();
        unmounted();
        mounted();
    }

    static List<String> names(StackTraceElement[] trace) {
        return Arrays.stream(trace).map(StackTraceElement::getMethodName).toList();
    }

    static Void own() {
        Thread.yield();
        Check.equal(List.of("own", "run", "run"), names(new Throwable().getStackTrace()));
        StackWalker.StackFrame[] frames =
                StackWalker.getInstance().walk(all -> all.toArray(StackWalker.StackFrame[]::new));
        Check.equal(List.of("own", "run", "run"),
                Stream.of(frames).map(StackWalker.StackFrame::getMethodName).toList());
        Check.equal("java.lang.VirtualThread", frames[2].getClassName());
        return null;
    }

    static Void rest(CountDownLatch gate) throws InterruptedException {
        gate.await();
        return null;
    }

    static void unmounted() throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        Virtual<Void> resting = Virtual.start(() -> rest(gate)).await(Thread.State.WAITING);
        List<String> names = names(resting.thread.getStackTrace());
        Check.equal("park", names.get(0));
        Check.that(names.contains("rest"), "the task is in " + names);

        Path file = Path.of("threads.txt").toAbsolutePath();
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        Check.contains("Stacks.rest(", Files.readString(file));
        Check.contains("Stacks.main(", Files.readString(file));

        Path json = Path.of("threads.json").toAbsolutePath();
        jcmd("Thread.dump_to_file", "-format=json", "threads.json").mentions("Created " + json);
        Check.contains("Stacks.rest(", Files.readString(json));
        gate.countDown();
        resting.result();
    }

    static Child.Result jcmd(String... command) throws Exception {
        String process = Long.toString(ProcessHandle.current().pid());
        return Child.tool("jcmd", process, String.join(" ", command)).run().exits(0);
    }

    static Void spin() {
        isSpinning = true;
        while (isSpinning) {
            Thread.onSpinWait();
        }
        return null;
    }

    static void mounted() throws Exception {
        Virtual<Void> busy = Virtual.start(Stacks::spin);
        while (!isSpinning) {
            Thread.sleep(1);
        }
        List<String> names = names(busy.thread.getStackTrace());
        Check.that(names.contains("spin") && !names.contains("runContinuation"), "only its own are in " + names);
        for (StackTraceElement[] trace : Thread.getAllStackTraces().values()) {
            Check.that(!names(trace).contains("spin"), "a carrier has only its own frames");
        }
        jcmd("Thread.print").mentions("Carrying virtual thread #" + busy.thread.threadId());
        isSpinning = false;
        busy.result();
    }
}

/*
 * @test
 * @summary Questions about one thread have the right answers while it runs, and stop no other thread
 * @library /lib
 * @modules jdk.management
 * @run main/othervm -XX:StressGC=0 -Xms64m -Xlog:safepoint:file=safepoints.log Handshakes
 */

import com.sun.management.ThreadMXBean;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import support.Check;

public class Handshakes {
    static final int QUESTIONS = 500;
    static final ThreadMXBean BEAN = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final Object MONITOR = new Object();
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle ROUND = SITE.dynamicInvoker();
    static volatile boolean isOver;
    static volatile int seenRound;
    static volatile Object garbage;

    static void spinAsOwner(CountDownLatch entered) {
        synchronized (MONITOR) {
            entered.countDown();
            try {
                while (!isOver) {
                    seenRound = (int) ROUND.invokeExact();
                }
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        }
    }

    static void awaitMonitor() {
        synchronized (MONITOR) {
            garbage = null;
        }
    }

    static Thread start(Runnable work) {
        var thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void askAbout(Thread owner, Thread blocked) {
        var methods = Arrays.stream(owner.getStackTrace()).map(StackTraceElement::getMethodName);
        Check.that(methods.anyMatch("spinAsOwner"::equals), "the stack is the owner's");
        var info = BEAN.getThreadInfo(blocked.getId(), 1);
        Check.equal(owner.getId(), info.getLockOwnerId());
        Check.equal("awaitMonitor", info.getStackTrace()[0].getMethodName());
        Check.that(BEAN.getThreadAllocatedBytes(blocked.getId()) >= 0, "the thread is found by its id");
    }

    static void ownersAndStacks() throws Exception {
        var entered = new CountDownLatch(1);
        Thread owner = start(() -> spinAsOwner(entered));
        entered.await();
        Thread blocked = start(Handshakes::awaitMonitor);
        while (blocked.getState() != Thread.State.BLOCKED) {
            Thread.sleep(1);
        }
        for (int question = 0; question < QUESTIONS; question++) {
            askAbout(owner, blocked);
        }
        for (int round = 1; round <= 10; round++) {
            Thread.sleep(20);
            SITE.setTarget(MethodHandles.constant(int.class, round));
            while (seenRound != round) {
                Thread.sleep(1);
            }
        }
        isOver = true;
        blocked.join();
        Check.equal(null, BEAN.getThreadInfo(blocked.getId()));
        Check.equal(-1, BEAN.getThreadAllocatedBytes(blocked.getId()));
    }

    static void allocationOnlyGrows() {
        Thread allocator = start(() -> {
            for (int count = 0; count < 200_000; count++) {
                garbage = new byte[1000];
            }
        });
        long last = 0;
        for (long now = 0; now >= 0; now = BEAN.getThreadAllocatedBytes(allocator.getId())) {
            Check.that(last <= now && now < 220_000_000, "the count went from " + last + " to " + now);
            last = now;
        }
    }

    public static void main(String[] arguments) throws Exception {
        ownersAndStacks();
        int safepoints = Files.readAllLines(Path.of("safepoints.log")).size();
        Check.that(safepoints < QUESTIONS / 10, "the world was stopped " + safepoints + " times");
        allocationOnlyGrows();
    }
}

/*
 * @test
 * @summary ThreadMXBean shows a carrier as waiting for the virtual thread that it runs
 * @requires jdk.version.major >= 21
 * @library /lib
 */

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import support.Check;

public class CarrierInfo {
    public static void main(String[] args) throws Exception {
        FutureTask<ThreadInfo[]> dump =
                new FutureTask<>(() -> ManagementFactory.getThreadMXBean().dumpAllThreads(false, false));
        Thread request = Thread.ofVirtual().name("request").start(dump);
        ThreadInfo carrier = Arrays.stream(dump.get())
                .filter(info -> info.getLockOwnerId() == request.threadId()).findAny().orElseThrow();
        Check.equal(Thread.State.WAITING, carrier.getThreadState());
        Check.equal("request", carrier.getLockOwnerName());
        Check.equal(request.getClass().getName(), carrier.getLockInfo().getClassName());
        Check.contains("runContinuation", Arrays.toString(carrier.getStackTrace()));
    }
}

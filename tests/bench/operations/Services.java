import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.locks.LockSupport;

/** Threads, clocks and management, as a server asks about them. */
@SuppressWarnings({"deprecation", "removal"})
public class Services {

    private static final int COUNT = 512;
    private static ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static Thread self = Thread.currentThread();
    private static Object lock = new Object();
    private static WeakReference<Object> weak = new WeakReference<>(lock);
    private static PrivilegedAction<Integer> action = () -> 1;

    public static void main(String[] args) throws Exception {
        Operations.time(Services.class, args);
    }

    static long clocks() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += System.nanoTime() != 0 && System.currentTimeMillis() > 0 ? 1 : 0;
        }
        return sum;
    }

    static long processors() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Math.min(Runtime.getRuntime().availableProcessors(), 1);
        }
        return sum;
    }

    static long heapSizes() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Long.signum(Runtime.getRuntime().maxMemory() + Runtime.getRuntime().freeMemory());
        }
        return sum;
    }

    static long heapUsage() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Long.signum(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        }
        return sum;
    }

    static long collectionCounts() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Long.signum(ManagementFactory.getGarbageCollectorMXBeans().get(0).getCollectionCount() + 1);
        }
        return sum;
    }

    static long cpuTime() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Long.signum(threads.getCurrentThreadCpuTime());
        }
        return sum;
    }

    static long allocatedBytes() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Long.signum(threads.getCurrentThreadAllocatedBytes());
        }
        return sum;
    }

    static long threadInfo() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += threads.getThreadInfo(self.getId()).getThreadState().ordinal();
        }
        return sum;
    }

    static long threadIds() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Integer.signum(threads.getAllThreadIds().length);
        }
        return sum;
    }

    static long allStackTraces() {
        return Integer.signum(Thread.getAllStackTraces().size());
    }

    static long threadStates() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += self.isAlive() ? self.getState().ordinal() : 0;
        }
        return sum;
    }

    static long interrupts() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            self.interrupt();
            sum += Thread.interrupted() ? 1 : 0;
        }
        return sum;
    }

    static long priorities() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            self.setPriority(Thread.NORM_PRIORITY);
            sum += self.getPriority();
        }
        return sum;
    }

    static long names() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            self.setName("main");
            sum += self.getName().length();
        }
        return sum;
    }

    static long yields() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            Thread.yield();
            sum += i;
        }
        return sum;
    }

    static long sleepsOfNoTime() throws Exception {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            Thread.sleep(0);
            sum += i;
        }
        return sum;
    }

    static long parksWithPermit() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            LockSupport.unpark(self);
            LockSupport.park();
            sum += i;
        }
        return sum;
    }

    static long unstartedThreads() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += new Thread(null, null, "idle").getPriority();
        }
        return sum;
    }

    static long privilegedActions() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += AccessController.doPrivileged(action);
        }
        return sum;
    }

    static long accessContexts() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += AccessController.getContext() == null ? 0 : 1;
        }
        return sum;
    }

    static long referents() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += weak.refersTo(lock) && weak.get() != null ? 1 : 0;
        }
        return sum;
    }
}

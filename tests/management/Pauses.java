/*
 * @test
 * @summary The memory beans give the details of each collection, and call their listeners
 * @library /lib
 * @run main/othervm -XX:+UseG1GC -Xmx64m Pauses
 */

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.openmbean.CompositeData;
import support.Check;

public class Pauses {
    private static final int BALLAST = 20 << 20;
    private static final String OLD = "G1 Old Gen";
    private static final BlockingQueue<Notification> HEARD = new LinkedBlockingQueue<>();
    private static final NotificationListener LISTENER = (notification, unused) -> HEARD.add(notification);

    static byte[] ballast;

    public static void main(String[] args) throws Exception {
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class);
        full(collectors.get(collectors.size() - 1));
        young(collectors.get(0));
        thresholds();
    }

    private static long used(Map<String, MemoryUsage> pools, String name) {
        return pools.get(name).getUsed();
    }

    private static GarbageCollectionNotificationInfo awaitCollection(String cause) throws InterruptedException {
        while (true) {
            CompositeData data = (CompositeData) HEARD.take().getUserData();
            GarbageCollectionNotificationInfo info = GarbageCollectionNotificationInfo.from(data);
            if (info.getGcCause().equals(cause)) {
                return info;
            }
        }
    }

    private static void full(GarbageCollectorMXBean collector) throws Exception {
        ((NotificationEmitter) collector).addNotificationListener(LISTENER, null, null);
        long before = collector.getCollectionCount();
        ballast = new byte[BALLAST];
        System.gc();
        GcInfo kept = awaitCollection("System.gc()").getGcInfo();
        // From here on, any young collection may free the array.
        ballast = null;
        System.gc();
        GarbageCollectionNotificationInfo heard = awaitCollection("System.gc()");
        ((NotificationEmitter) collector).removeNotificationListener(LISTENER);
        Check.equal("G1 Old Generation", heard.getGcName());
        Check.equal("end of major GC", heard.getGcAction());

        GcInfo info = heard.getGcInfo();
        Check.that(info.getId() > before && info.getId() <= collector.getLastGcInfo().getId(), "it is numbered");
        Check.that(collector.getLastGcInfo().getId() <= collector.getCollectionCount(), "numbers follow the count");
        Check.that(info.getStartTime() <= info.getEndTime(), "it ends after it starts");
        Check.that(info.getEndTime() <= ManagementFactory.getRuntimeMXBean().getUptime(), "it has ended");
        Check.that(used(kept.getMemoryUsageBeforeGc(), OLD) >= BALLAST, "the array was there");
        Check.that(used(kept.getMemoryUsageAfterGc(), OLD) >= BALLAST, "the array has survived");
        Check.that(used(info.getMemoryUsageAfterGc(), OLD) < BALLAST, "the array is gone");
    }

    private static void young(GarbageCollectorMXBean collector) throws Exception {
        HEARD.clear();
        ((NotificationEmitter) collector).addNotificationListener(LISTENER, null, null);
        while (HEARD.isEmpty()) {
            ballast = new byte[10_000];
        }
        ((NotificationEmitter) collector).removeNotificationListener(LISTENER);
        CompositeData data = (CompositeData) HEARD.take().getUserData();
        GcInfo info = GarbageCollectionNotificationInfo.from(data).getGcInfo();
        Check.that(used(info.getMemoryUsageBeforeGc(), "G1 Eden Space") > 0, "eden was in use");
        Check.equal(0, used(info.getMemoryUsageAfterGc(), "G1 Eden Space"));
    }

    private static void awaitThreshold(String type) throws InterruptedException {
        Notification notification = HEARD.take();
        while (!notification.getType().equals(type)) {
            notification = HEARD.take();
        }
        MemoryNotificationInfo info = MemoryNotificationInfo.from((CompositeData) notification.getUserData());
        Check.equal(OLD, info.getPoolName());
        Check.that(info.getUsage().getUsed() >= BALLAST && info.getCount() > 0, "the threshold is passed");
    }

    private static void thresholds() throws InterruptedException {
        MemoryPoolMXBean old = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().equals(OLD)).findAny().orElseThrow();
        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener(LISTENER, null, null);
        old.setUsageThreshold(BALLAST);
        Check.that(!old.isUsageThresholdExceeded(), "there is room");
        ballast = new byte[BALLAST];
        System.gc();
        awaitThreshold(MemoryNotificationInfo.MEMORY_THRESHOLD_EXCEEDED);

        old.setCollectionUsageThreshold(BALLAST);
        System.gc();
        awaitThreshold(MemoryNotificationInfo.MEMORY_COLLECTION_THRESHOLD_EXCEEDED);
        Check.that(old.getCollectionUsage().getUsed() >= BALLAST, "the array has survived");
    }
}

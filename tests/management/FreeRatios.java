/*
 * @test
 * @summary After a full collection the heap follows the free ratios, also when they are changed at run time
 * @requires vm.opt.StressGC == null & vm.compMode != "Xcomp"
 * @library /lib
 * @run main/othervm -XX:+UseG1GC -Xms8m -Xmx256m -XX:MinHeapFreeRatio=75 -XX:MaxHeapFreeRatio=80 FreeRatios
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;
import support.Check;

public class FreeRatios {
    /** Sizes are rounded to regions. */
    private static final int TOLERANCE = 8;

    private static final byte[][] LIVE = new byte[8192][];

    private static void freeAfterCollection(int least, int most) {
        System.gc();
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        long free = 100 - 100 * heap.getUsed() / heap.getCommitted();
        Check.that(free >= least - TOLERANCE && free <= most + TOLERANCE, free + "% is free of " + heap);
    }

    public static void main(String[] args) {
        for (int index = 0; index < LIVE.length; index++) {
            LIVE[index] = new byte[4080];
        }
        freeAfterCollection(75, 80);

        HotSpotDiagnosticMXBean options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        options.setVMOption("MinHeapFreeRatio", "5");
        options.setVMOption("MaxHeapFreeRatio", "15");
        freeAfterCollection(5, 15);

        options.setVMOption("MaxHeapFreeRatio", "65");
        options.setVMOption("MinHeapFreeRatio", "60");
        freeAfterCollection(60, 65);
    }
}

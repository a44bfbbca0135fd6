/*
 * @test
 * @summary The director says what each kind of workload is, and pauses are logged as G1 logs them
 * @library /lib
 * @requires java.vm.name ~= ".*bromo.*"
 * @run driver Workloads
 */

import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

public class Workloads {
    private static final int KIB = 1024;
    private static final String PAUSE =
            "GC\\(\\d+\\) Pause (Young \\([A-Za-z ]+\\) \\(.+\\)|Full \\(.+\\)|Remark)"
                    + " \\d+M->\\d+M\\(\\d+M\\) [\\d.]+ms";

    private static Object sink;

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            behaveAs(args[0]);
            return;
        }
        for (String verdict :
                List.of("short-lived", "long-lived", "dying-after-promotion", "promoted-by-system-gc", "humongous")) {
            String log = Child.launcher(
                            "-cp", Child.CLASS_PATH, "-Xmx512m", "-Xmn16m", "-Xlog:gc,gc+director::none",
                            "Workloads", verdict)
                    .run().exits(0).out;
            List<String> verdicts = log.lines().filter(line -> line.startsWith("workload: ")).toList();
            Check.contains("verdict=" + verdict, verdicts.get(verdicts.size() - 1));

            List<String> pauses = log.lines().filter(line -> line.contains(" Pause ")).toList();
            Check.equal(false, pauses.isEmpty());
            Check.equal(List.of(), pauses.stream().filter(line -> !line.matches(PAUSE)).toList());
        }
    }

    private static void behaveAs(String verdict) {
        switch (verdict) {
            case "short-lived" -> slide(1, 300_000, KIB);
            case "dying-after-promotion" -> slide(40_000, 1_500_000, KIB);
            case "humongous" -> slide(1, 100, 3 * KIB * KIB);
            case "long-lived" -> grow();
            default -> collectExplicitly();
        }
    }

    /** Allocates arrays, and keeps the latest few. */
    private static void slide(int kept, int count, int size) {
        Object[] window = new Object[kept];
        sink = window;
        for (int i = 0; i < count; i++) {
            window[i % kept] = new byte[size];
        }
    }

    private static void grow() {
        List<byte[]> all = new ArrayList<>();
        sink = all;
        for (int i = 0; i < 200_000; i++) {
            all.add(new byte[KIB]);
        }
    }

    /** Each batch dies in the next round, but has been made old by then. */
    private static void collectExplicitly() {
        for (int round = 0; round < 30; round++) {
            slide(4_000, 4_000, KIB);
            System.gc();
        }
    }
}

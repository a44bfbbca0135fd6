/*
 * @test
 * @summary The heap and the number of processors follow control groups of both versions, wherever they are mounted
 * @requires os.processors >= 2 & vm.compMode == "null" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run main/othervm/native/timeout=30 Containers
 */

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import support.Child;
import support.JavaHome;

public class Containers {
    static final List<String> CONTROLLERS = List.of("cpu", "cpuacct", "cpuset", "memory", "pids");
    static final String GROUP = "/made-up/job";
    static final String GIBIBYTE = Integer.toString(1 << 30);

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            report(args[0], args[1]);
            return;
        }
        Files.copy(Path.of(System.getProperty("test.nativepath"), "libGroupFiles.so"), Path.of("shim.so"));
        versionOne();
        versionTwo();
    }

    /** Prints the limits, and then lowers the quota to half a processor and waits for that to show. */
    static void report(String quotaFile, String lowerQuota) throws Exception {
        Runtime runtime = Runtime.getRuntime();
        System.out.println(runtime.availableProcessors() + " processors");
        long heap = runtime.maxMemory() >> 20;
        System.out.println(heap > 200 && heap <= 256 ? "a quarter of the memory" : heap + " MiB");
        Files.move(Files.writeString(Path.of("new"), lowerQuota), Path.of(quotaFile), StandardCopyOption.ATOMIC_MOVE);
        while (runtime.availableProcessors() != 1) {
            Thread.sleep(5);
        }
    }

    static void versionOne() throws Exception {
        StringBuilder groups = new StringBuilder();
        StringBuilder mounts = new StringBuilder();
        for (String controller : CONTROLLERS) {
            groups.append(hierarchy(controller) + ":" + controller + ":" + GROUP + "\n");
            mounts.append(mount(GROUP, "one/" + controller, "cgroup cgroup rw," + controller));
        }
        describe(groups.toString(), mounts.toString(), true);
        JavaHome.write("one/memory/memory.limit_in_bytes", GIBIBYTE);
        JavaHome.write("one/cpu/cpu.cfs_quota_us", "110000");
        JavaHome.write("one/cpu/cpu.cfs_period_us", "100000");
        check("one/cpu/cpu.cfs_quota_us", "50000");
    }

    static void versionTwo() throws Exception {
        describe("0::" + GROUP + "\n", mount("/", "two", "cgroup2 cgroup2 rw"), false);
        Files.writeString(Path.of("cgroup.controllers"), String.join(" ", CONTROLLERS) + "\n");
        JavaHome.write("two" + GROUP + "/memory.max", GIBIBYTE);
        JavaHome.write("two" + GROUP + "/cpu.max", "150000 100000");
        check("two" + GROUP + "/cpu.max", "50000 100000");
    }

    static int hierarchy(String controller) {
        return CONTROLLERS.indexOf(controller) + 1;
    }

    static String mount(String root, String folder, String fileSystem) {
        String point = Path.of(folder).toAbsolutePath().toString().replace(" ", "\\040");
        return "1 0 0:1 " + root + " " + point + " ro - " + fileSystem + "\n";
    }

    static void describe(String groups, String mounts, boolean isVersionOne) throws IOException {
        StringBuilder table = new StringBuilder("#subsys_name\n");
        for (String controller : CONTROLLERS) {
            table.append(controller + "\t" + (isVersionOne ? hierarchy(controller) : 0) + "\t1\t1\n");
        }
        Files.writeString(Path.of("cgroups"), table);
        Files.writeString(Path.of("cgroup"), groups);
        Files.writeString(Path.of("mountinfo"), mounts);
    }

    static void check(String quotaFile, String lowerQuota) throws Exception {
        Child child = Child.java("Containers", quotaFile, lowerQuota).with("LD_PRELOAD", "./shim.so");
        child.run().prints("2 processors", "a quarter of the memory");
    }
}

/*
 * @test
 * @summary Heap dumps before and after full collections, as options ask for them at the start or later
 * @requires vm.opt.StressGC == null & vm.compMode != "Xcomp"
 * @library /lib
 * @run main/othervm -XX:+UseG1GC -XX:+HeapDumpBeforeFullGC -XX:+HeapDumpAfterFullGC -XX:HeapDumpPath=full.hprof
 *      FullCollectionDumps
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import support.Check;

public class FullCollectionDumps {
    static class Kept {}

    static class Doomed {}

    private static final Kept KEPT = new Kept();
    private static final WeakReference<Doomed> DOOMED = new WeakReference<>(new Doomed());

    private static void checkDump(String file, int doomed) throws Exception {
        Hprof dump = Hprof.read(Path.of(file));
        Check.equal(1, dump.instancesOf("FullCollectionDumps$Kept").size());
        Check.equal(doomed, dump.instancesOf("FullCollectionDumps$Doomed").size());
    }

    public static void main(String[] args) throws Exception {
        System.gc();
        Check.equal(null, DOOMED.get());

        HotSpotDiagnosticMXBean options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        options.setVMOption("HeapDumpBeforeFullGC", "false");
        options.setVMOption("HeapDumpGzipLevel", "1");
        System.gc();

        checkDump("full.hprof", 1);
        checkDump("full.hprof.1", 0);
        byte[] compressed = Files.readAllBytes(Path.of("full.hprof.2"));
        Check.equal(new byte[] {0x1f, (byte) 0x8b}, new byte[] {compressed[0], compressed[1]});
        Check.that(Files.notExists(Path.of("full.hprof.3")), "the second collection has one dump");
    }
}

/*
 * @test
 * @summary A heap dump has the program's objects, with their values and the frames that hold them
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm HeapDumps
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import support.Check;
import support.Child;

public class HeapDumps {
    static class Base {
        final short inherited = Short.parseShort("-3");
    }

    static class Sample extends Base {
        boolean flag = true;
        char letter = 'x';
        int number = -123_456;
        long wide = 1L << 40;
        double fraction = 0.5;
        String text = "some text";
        Object[] references = {this, null};
        /** Larger than a segment of the file. */
        long[] large = new long[140_000];
    }

    static class Local {}

    static class Garbage {}

    static Sample sample = new Sample();
    static Garbage garbage = new Garbage();

    public static void main(String[] args) throws Exception {
        HotSpotDiagnosticMXBean bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        sample.large[139_999] = 77;
        garbage = null;
        Path file = Path.of("a dump.hprof");
        Local local = new Local();
        bean.dumpHeap(file.toString(), true);
        Reference.reachabilityFence(local);

        Hprof dump = Hprof.read(file);
        values(dump);
        Check.equal(List.of(), dump.instancesOf("HeapDumps$Garbage"));
        Check.that(dump.frameRoots.contains(dump.instancesOf("HeapDumps$Local").get(0)), "a frame holds the local");
        Check.that(dump.methodsOnStacks.containsAll(List.of("main", "dumpHeap")), "the stack is there");
        // HotSpot leaves out the mirrors of archived classes that are not loaded.
        if (System.getProperty("java.vm.name").contains("bromo")) {
            dump.checkClosed();
        }

        Check.equal("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
        long size = Files.size(file);
        Check.thrown(IOException.class, () -> bean.dumpHeap(file.toString(), true));
        Check.equal(size, Files.size(file));
        Check.thrown(IOException.class, () -> bean.dumpHeap("no such folder/dump.hprof", true));

        Path compressed = Path.of("dump.hprof.gz").toAbsolutePath();
        String id = String.valueOf(ProcessHandle.current().pid());
        Child.tool("jcmd", id, "GC.heap_dump", "-gz=1", "'" + compressed + "'").run().exits(0);
        values(Hprof.read(compressed));
    }

    private static void values(Hprof dump) {
        long object = dump.staticField("HeapDumps", "sample");
        Check.equal(List.of(object), dump.instancesOf("HeapDumps$Sample"));
        Check.equal(-3, dump.field(object, "inherited"));
        Check.equal(1, dump.field(object, "flag"));
        Check.equal('x', dump.field(object, "letter"));
        Check.equal(-123_456, dump.field(object, "number"));
        Check.equal(1L << 40, dump.field(object, "wide"));
        Check.equal(0.5, Double.longBitsToDouble(dump.field(object, "fraction")));
        Check.equal("some text", dump.string(dump.field(object, "text")));
        Check.equal(new long[] {object, 0}, dump.elements(dump.field(object, "references")));
        Check.equal(sample.large, dump.elements(dump.field(object, "large")));
    }
}

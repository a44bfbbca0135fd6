/*
 * @test
 * @summary The bytes of an archive depend only on the JDK, the build and the set of classes
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver Reproducible
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import support.Check;
import support.Child;

public class Reproducible {
    static void expectSame(Child dump) throws Exception {
        dump.run().exits(0);
        Check.equal(-1, Files.mismatch(Path.of("first.jsa"), Path.of("other.jsa")));
        Files.delete(Path.of("other.jsa"));
    }

    /** A container may forbid the wrapper. */
    static void under(String wrapper) throws Exception {
        if (new ProcessBuilder((wrapper + " true").split(" ")).start().waitFor() == 0) {
            expectSame(Archives.dumping("other.jsa").under(List.of(wrapper.split(" "))));
        } else {
            System.out.println("This machine does not allow " + wrapper);
        }
    }

    static void underLoad(Child dump) throws Exception {
        List<Thread> spinners = new ArrayList<>();
        for (int i = 0; i < Runtime.getRuntime().availableProcessors(); i++) {
            spinners.add(new Thread(() -> {
                while (!Thread.interrupted()) {
                    Thread.onSpinWait();
                }
            }));
        }
        spinners.forEach(Thread::start);
        try {
            expectSame(dump);
        } finally {
            spinners.forEach(Thread::interrupt);
        }
    }

    public static void main(String[] args) throws Exception {
        Archives.dumping("first.jsa").run().exits(0);

        expectSame(Archives.dumping("other.jsa", "-Xmx20m", "-XX:+UseEpsilonGC", "-XX:ActiveProcessorCount=9"));
        expectSame(Archives.dumping("other.jsa", "-Duser.name=other", "-Duser.dir=/", "-Xcomp", "-ea"));
        expectSame(Archives.dumping("other.jsa").with("LC_ALL", "C").with("TZ", "Asia/Tokyo").with("HOME", "/"));

        Path folder = Files.createDirectory(Path.of("another é"));
        expectSame(Archives.dumping("other.jsa").in(folder));
        under("unshare --user --map-user=12345");
        under("setarch --addr-no-randomize");
        under("taskset --cpu-list 0");
        underLoad(Archives.dumping("other.jsa"));

        Path lists = Path.of(System.getProperty("test.root"), "../cds/lists");
        Path list = lists.resolve(Runtime.version().feature() + ".classlist");
        List<String> lines = new ArrayList<>(Files.readAllLines(list));
        lines.addAll(List.of("", "# edited by hand", "no/such/Class", "java/lang/Object id: 0"));
        Collections.shuffle(lines, new Random(1));
        Files.writeString(Path.of("my é.list"), String.join("\r\n", lines));
        expectSame(Archives.dumping("other.jsa", "-XX:SharedClassListFile=my é.list"));
    }
}

/*
 * @test
 * @summary A damaged archive never changes what a program does
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver/timeout=300 Damaged
 */

import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import support.Check;
import support.Child;

public class Damaged {
    static final List<String> USE = List.of("-XX:SharedArchiveFile=damaged.jsa");

    static class Greeter {
        public static void main(String[] args) {
            System.out.println("hello");
        }
    }

    static Child.Result greet(String mode) throws Exception {
        return Archives.running(USE, "-Xshare:" + mode, Greeter.class.getName()).run();
    }

    static void expectWarning() throws Exception {
        Child.Result result = greet("auto").prints("hello");
        Check.equal(1, result.err.lines().count());
        Check.contains("damaged.jsa cannot be used", result.err);
    }

    static void flip(RandomAccessFile file, long position, int bit) throws Exception {
        file.seek(position);
        int old = file.read();
        file.seek(position);
        file.write(old ^ 1 << bit);
    }

    public static void main(String[] args) throws Exception {
        Archives.dumping("damaged.jsa").run().exits(0);
        // An archive that has passed its check must be checked again once it has changed.
        while (!Files.exists(Path.of("damaged.jsa.checked"))) {
            Check.equal("", greet("on").prints("hello").err);
        }

        Random random = new Random(1);
        try (RandomAccessFile file = new RandomAccessFile("damaged.jsa", "rw")) {
            for (int i = 0; i < 200; i++) {
                long position = random.nextLong(i % 10 == 0 ? 80 : file.length());
                int bit = random.nextInt(8);
                flip(file, position, bit);
                expectWarning();
                flip(file, position, bit);
            }
            greet("on").prints("hello");

            for (long length : new long[] {file.length() - 1, 4096, 12, 0}) {
                file.setLength(length);
                expectWarning();
                greet("on").exits(1).mentions("cannot be used");
            }
        }
    }
}

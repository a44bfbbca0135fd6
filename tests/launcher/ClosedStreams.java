/*
 * @test
 * @summary A standard stream that is closed at the start does not become a file of the VM or of the program
 * @requires vm.compMode == "null" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver ClosedStreams
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import support.Check;
import support.Child;

public class ClosedStreams {
    static final int SIGTERM = 15;
    static final int SUCCESS = 42;

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            use(args[0]);
            System.exit(SUCCESS);
        }
        check(Child.java("ClosedStreams", "in"), "<&-");
        check(Child.java("ClosedStreams", "out"), ">&-");
        if (System.getProperty("java.vm.name").contains("bromo")) {
            // HotSpot fills only one of the descriptors for good, with its module image.
            check(Child.java("ClosedStreams", "all"), "<&- >&- 2>&-");
            Path folder = Path.of(System.getProperty("test.jdk"), "bin", "java").toRealPath().getParent();
            Child hosted = Child.tool("java", "-XXaltjvm=" + folder, "-cp", Child.CLASS_PATH, "ClosedStreams", "all");
            check(hosted, "<&- >&- 2>&-");
        }
    }

    static void check(Child child, String redirections) throws Exception {
        child.under(List.of("sh", "-c", "exec \"$@\" " + redirections, "sh")).run().exits(SUCCESS);
    }

    static void use(String streams) throws Exception {
        Path file = Path.of("own");
        try (var own = Files.newOutputStream(file)) {
            if (!streams.equals("out")) {
                // It would block on a pipe of the VM's, and fail on the file.
                System.in.read();
            }
            if (!streams.equals("in")) {
                System.out.write(SIGTERM);
                Check.that(System.out.checkError(), "writing to standard output fails");
            }
            if (streams.equals("all")) {
                System.err.write(SIGTERM);
                Check.that(System.err.checkError(), "writing to standard error fails");
            }
            own.write(1);
        }
        Check.equal(new byte[] {1}, Files.readAllBytes(file));
    }
}

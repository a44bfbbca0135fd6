/*
 * @test
 * @summary A library that has no run path can need the JDK's own libraries, or open them by name
 * @requires vm.compMode == "null" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run main/othervm/native JdkLibraries
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

public class JdkLibraries {
    static native boolean opens(String name);

    public static void main(String[] args) throws Exception {
        dependencies();
        System.loadLibrary("Opener");
        Check.that(opens("libsctp.so"), "native code opens a library of the JDK by its name");
        Check.that(opens("$ORIGIN/libOpener.so"), "the origin is that of the calling library");
        Check.that(!opens("libabsent.so"), "an absent library is not found");
    }

    static void dependencies() throws Exception {
        Path inner = link("libinner.so", "-ljaas");
        System.load(link("libouter.so", inner.toString(), "-lprefs").toString());
        String mappings = Files.readString(Path.of("/proc/self/maps"));
        Check.contains("/lib/libjaas.so", mappings);
        Check.contains("/lib/libprefs.so", mappings);

        Path gone = link("libgone.so");
        Path needy = link("libneedy.so", "-lrmi", "-L.", "-lgone");
        Files.delete(gone);
        Error error = Check.thrown(UnsatisfiedLinkError.class, () -> System.load(needy.toString()));
        Check.contains("libneedy.so: libgone.so: ", error.getMessage());
    }

    /** Makes a library that has nothing but dependencies. */
    static Path link(String name, String... dependencies) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-shared", "-nostdlib", "-Wl,--no-as-needed", "-o", name));
        arguments.addAll(List.of("-L", System.getProperty("java.home") + "/lib", "-lc"));
        arguments.addAll(List.of(dependencies));
        Child.of(Path.of("cc"), arguments.toArray(String[]::new)).run().exits(0);
        return Path.of(name).toAbsolutePath();
    }
}

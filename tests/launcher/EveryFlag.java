/*
 * @test
 * @summary Every flag that this JDK's HotSpot lists is accepted, and is listed in the same form
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @build Echo
 * @run driver EveryFlag
 */

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import support.Check;
import support.Child;

public class EveryFlag {
    private static final String[] LISTING = {
        "-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions", "-XX:+UseG1GC", "-Xmx64m",
        "-XX:+PrintFlagsFinal", "-version",
    };
    private static final Pattern LINE = Pattern.compile(" *(\\w+) (\\w+) += (\\S*) +\\{(.+)} \\{.+}");

    private static final Set<String> JVMCI =
            Set.of("EnableJVMCI", "EnableJVMCIProduct", "UseJVMCICompiler", "UseGraalJIT");
    /** These do something else in place of the run, or demand an archive that other flags rule out. */
    private static final Set<String> NO_RUN = Set.of("PrintFlagsInitial", "DumpSharedSpaces", "RequireSharedSpaces");

    record Flag(String type, String name, String value, String category, String line) {
        boolean isSwitch() {
            return type.equals("bool");
        }

        String asItIs() {
            return isSwitch() ? asSwitch(Boolean.parseBoolean(value)) : "-XX:" + name + "=" + value;
        }

        String asSwitch(boolean isOn) {
            return "-XX:" + (isOn ? "+" : "-") + name;
        }
    }

    private static Map<String, Flag> list(Child vm) throws Exception {
        Map<String, Flag> flags = new TreeMap<>();
        for (String line : vm.run().exits(0).out.lines().skip(1).toList()) {
            Matcher parts = LINE.matcher(line);
            Check.that(parts.matches(), "this is a flag: " + line);
            flags.put(parts.group(2), new Flag(parts.group(1), parts.group(2), parts.group(3), parts.group(4), line));
        }
        return flags;
    }

    private static void runsWith(List<String> options) throws Exception {
        List<String> line = new ArrayList<>(options);
        line.addAll(List.of("-XX:-IgnoreUnrecognizedVMOptions", "-Xint", "-cp", Child.CLASS_PATH, "Echo", "it ran"));
        Child child = Child.launcher(line.toArray(String[]::new));
        child.with("XDG_CACHE_HOME", Path.of("cache").toAbsolutePath().toString()).run().exits(0).mentions("it ran");
    }

    public static void main(String[] args) throws Exception {
        Map<String, Flag> theirs = list(Child.tool("java", LISTING));
        Check.that(theirs.size() > 800, "HotSpot has listed its flags");

        List<String> unchanged = new ArrayList<>();
        List<String> flipped = new ArrayList<>();
        for (Flag flag : theirs.values()) {
            // Naming this one starts a recording, whatever its value.
            if (!flag.name.equals("StartFlightRecording")) {
                unchanged.add(flag.asItIs());
            }
            if (flag.isSwitch() && !JVMCI.contains(flag.name) && !NO_RUN.contains(flag.name)) {
                flipped.add(flag.asSwitch(!Boolean.parseBoolean(flag.value)));
            }
        }
        runsWith(unchanged);
        flipped.remove("-XX:+AutoCreateSharedArchive");
        runsWith(flipped);

        Map<String, Flag> ours = list(Child.launcher(LISTING));
        for (Flag flag : theirs.values()) {
            Check.that(ours.containsKey(flag.name), flag.name + " is listed");
            Check.equal(flag.category, ours.get(flag.name).category);
        }
        for (String name : List.of("MaxHeapSize", "MaxDirectMemorySize", "MaxMetaspaceSize", "MaxRAMPercentage",
                "ActiveProcessorCount", "UseG1GC", "UseSerialGC", "UseCompressedOops", "HeapDumpPath", "NewRatio")) {
            Check.equal(theirs.get(name).line, ours.get(name).line);
        }
    }
}

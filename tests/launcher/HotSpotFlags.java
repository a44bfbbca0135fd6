/*
 * @test
 * @summary HotSpot's flags are honoured, ignored aloud, or refused by name
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver HotSpotFlags
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import support.Check;
import support.Child;

public class HotSpotFlags {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.out.println(answer(args[0]));
            return;
        }
        ask("heap", "-XX:MaxRAM=1g", "-XX:MaxRAMPercentage=50").prints("512");
        ask("heap", "-XX:MaxRAM=1g", "-XX:MaxRAMFraction=2").prints("512");
        ask("boxes", "-XX:AutoBoxCacheMax=1000").prints("true");
        ask("trace", "-XX:-StackTraceInThrowable").prints("0");
        ask("trace", "-XX:+PrintCommandLineFlags", "-XX:MaxRAM=1g").mentions("-XX:MaxRAM=1073741824");
        ask("trace", "-XX:CompileOnly=::answer,HotSpotFlags::").prints("2");
        ask("collect", "-XX:+PrintGC").mentions("System.gc()");

        Files.writeString(Path.of("my öptions"), "\uFEFF# saved on Windows\r\n-Xmx64m\r\n\r\n\"-Dname=a b\"\r\n");
        ask("name", "-XX:VMOptionsFile=my öptions").prints("a b");
        Files.writeString(Path.of("my flägs"), "# no prefixes\r\n-StackTraceInThrowable\r\nMaxRAM=1g\r\n");
        ask("trace", "-XX:Flags=my flägs").prints("0");
        ask("trace", "-XX:+StackTraceInThrowable", "-XX:Flags=my flägs").prints("2");

        String tuning = "-XX:+UseSerialGC -XX:NewRatio=2 -XX:-UseBiasedLocking -XX:MaxPermSize=64m -Xnoclassgc";
        Child.Result tuned = ask("trace", tuning.split(" ")).prints("2");
        Check.equal(List.of("Warning: ignoring HotSpot's tuning: " + tuning), tuned.err.lines().toList());
        Check.equal("", ask("trace", "-XX:+UseSerialGC", "-XX:-PrintWarnings").exits(0).err);

        ask("", "-XX:+UseParalelGC").exits(1).mentions("Did you mean 'UseParallelGC'?");
        ask("", "-XX:+NewRatio").exits(1).mentions("it needs a value");
    }

    private static Child.Result ask(String question, String... flags) throws Exception {
        String[] line = java.util.Arrays.copyOf(flags, flags.length + 4);
        System.arraycopy(new String[] {"-cp", Child.CLASS_PATH, "HotSpotFlags", question}, 0, line, flags.length, 4);
        return Child.launcher(line).run();
    }

    private static Object answer(String question) {
        System.gc();
        return switch (question) {
            case "heap" -> Runtime.getRuntime().maxMemory() >> 20;
            case "boxes" -> Integer.valueOf(1000) == Integer.valueOf(1000);
            case "trace" -> new Throwable().getStackTrace().length;
            default -> System.getProperty(question);
        };
    }
}

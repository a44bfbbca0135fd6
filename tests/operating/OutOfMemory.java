/*
 * @test
 * @summary The first OutOfMemoryError dumps the heap, runs commands, or ends the process, as the options ask
 * @library /lib
 * @run driver OutOfMemory
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

public class OutOfMemory {
    static class Leak {
        final byte[] ballast = new byte[100_000];
        final Leak next;

        Leak(Leak next) {
            this.next = next;
        }
    }

    static class Leaker {
        static Leak leak;

        public static void main(String[] args) {
            System.out.println(ProcessHandle.current().pid());
            for (int round = 0; round < 2; round++) {
                try {
                    while (true) {
                        leak = new Leak(leak);
                    }
                } catch (OutOfMemoryError e) {
                    leak = null;
                    System.out.println("caught");
                }
            }
        }
    }

    private static Child.Result leak(String... options) throws Exception {
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of("-Xmx16m", "OutOfMemory$Leaker"));
        return Child.java(arguments.toArray(String[]::new)).under(List.of("prlimit", "--core=0")).run();
    }

    private static String idOf(Child.Result result) {
        return result.out.lines().findFirst().orElseThrow();
    }

    public static void main(String[] args) throws Exception {
        Path folder = Files.createDirectory(Path.of("the dumps"));
        Child.Result result = leak("-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=" + folder,
                "-XX:OnOutOfMemoryError=echo %p >> ran").exits(0).mentions("caught\ncaught\n");
        Path dump = folder.resolve("java_pid" + idOf(result) + ".hprof");
        Check.that(Hprof.read(dump).instancesOf("OutOfMemory$Leak").size() > 50, "the dump has the leak");
        Check.equal(List.of(idOf(result)), Files.readAllLines(Path.of("ran")));

        Files.writeString(Path.of("taken"), "precious");
        leak("-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=taken").exits(0).mentions("Unable to create taken");
        Check.equal("precious", Files.readString(Path.of("taken")));

        result = leak("-XX:+ExitOnOutOfMemoryError").exits(3);
        result.mentions("Terminating due to java.lang.OutOfMemoryError: Java heap space");
        Check.that(!result.out.contains("caught"), "the program does not see the error");

        result = leak("-XX:+CrashOnOutOfMemoryError").exits(128 + 6);
        Check.contains("OutOfMemory$Leaker.main", Files.readString(Path.of("hs_err_pid" + idOf(result) + ".log")));
    }
}

/*
 * @test
 * @summary jps, jstat, jcmd, jstack, jmap and jinfo reach a running VM of the same user, and leave nothing behind
 * @requires vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run main/othervm -Xmx64m -Dsome.property=value Tools argument
 */

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.lang.management.ManagementFactory;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import support.Check;
import support.Child;

public class Tools {
    private static final String ID = String.valueOf(ProcessHandle.current().pid());
    private static final List<Counted> KEPT = Stream.generate(Counted::new).limit(1234).toList();

    static class Counted {}

    static Path counters(String id) {
        return Path.of("/tmp", "hsperfdata_" + System.getProperty("user.name"), id);
    }

    static Path socket(String id) {
        return Path.of("/tmp", ".java_pid" + id);
    }

    static void awaitCounters() throws Exception {
        while (counters(ID).toFile().length() == 0 || Files.readAllBytes(counters(ID))[0] == 0) {
            Thread.sleep(10);
        }
    }

    public static void main(String[] args) throws Exception {
        awaitCounters();
        listing();
        commands();
        otherTools();
        privacy();
        socketIsMadeAgain();
        nothingIsLeft();
        staleSocket();
        switchedOff();
    }

    private static void listing() throws Exception {
        List<String> lines = Child.tool("jps", "-lmv").run().exits(0).out.lines().toList();
        String own = lines.stream().filter(line -> line.startsWith(ID + " ")).findAny().orElseThrow();
        Check.contains(System.getProperty("sun.java.command"), own);
        Check.contains("-Xmx64m", own);
        // The tool itself runs on the VM under test.
        Child.java("-m", "jdk.jcmd/sun.tools.jps.Jps", "-lmv").run().exits(0).mentions(own);
    }

    private static long fullCollections() {
        var collectors = ManagementFactory.getGarbageCollectorMXBeans();
        return collectors.get(collectors.size() - 1).getCollectionCount();
    }

    private static void commands() throws Exception {
        List<String> commands = List.of("help", "help GC.heap_dump", "VM.version", "VM.flags", "VM.command_line",
                "VM.system_properties", "GC.heap_info", "GC.run", "Thread.print");
        Files.write(Path.of("commands"), commands);
        long before = fullCollections();
        Child.tool("jcmd", ID, "-f", "commands").run().exits(0)
                .mentions("\nGC.class_histogram\n")
                .mentions("-overwrite : ")
                .mentions("JDK " + System.getProperty("java.version"))
                .mentions("-XX:MaxHeapSize=67108864")
                .mentions("java_command: " + System.getProperty("sun.java.command"))
                .mentions("some.property=value")
                .mentions(" Metaspace ")
                .mentions("\tat Tools.commands(Tools.java:");
        Check.equal(before + 1, fullCollections());
        Child.tool("jcmd", ID, "No.such_command").run().mentions("Unknown diagnostic command");
    }

    private static void otherTools() throws Exception {
        Child.tool("jstack", ID).run().exits(0).mentions("\tat Tools.otherTools(Tools.java:");

        List<String> rows = Child.tool("jmap", "-histo:live", ID).run().exits(0).out.lines().toList();
        String row = rows.stream().filter(line -> line.endsWith(" Tools$Counted")).findAny().orElseThrow();
        Check.equal(KEPT.size(), Long.parseLong(row.trim().split(" +")[1]));

        Path dump = Path.of("by jmap.hprof").toAbsolutePath();
        Child.tool("jmap", "-dump:live,file=" + dump, ID).run().exits(0).mentions("Heap dump file created");
        Check.equal(KEPT.size(), Hprof.read(dump).instancesOf("Tools$Counted").size());

        Child.tool("jinfo", "-flag", "+HeapDumpOnOutOfMemoryError", ID).run().exits(0);
        Child.tool("jinfo", "-flag", "HeapDumpOnOutOfMemoryError", ID).run().prints("-XX:+HeapDumpOnOutOfMemoryError");

        // The counters may lag behind by a moment.
        while (!jstat("FGC").equals(String.valueOf(fullCollections()))) {
            Thread.sleep(100);
        }
    }

    private static String jstat(String column) throws Exception {
        List<String> lines = Child.tool("jstat", "-gcutil", ID).run().exits(0).out.lines().toList();
        int index = List.of(lines.get(0).trim().split(" +")).indexOf(column);
        return lines.get(1).trim().split(" +")[index];
    }

    private static void privacy() throws Exception {
        for (Path file : List.of(counters(ID), socket(ID))) {
            Check.equal("rw-------", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
        }
        // Only root can play another user, who cannot start the tools of a JDK in root's own folder.
        List<String> asNobody = List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
        boolean isRoot = System.getProperty("user.name").equals("root");
        if (isRoot && !Path.of(System.getProperty("compile.jdk")).startsWith(System.getProperty("user.home"))) {
            Child.Result result = Child.tool("jcmd", ID, "VM.system_properties").under(asNobody).in(Path.of("/")).run();
            Check.that(!result.exits(1).out.contains("some.property"), "another user learns nothing");
        }
    }

    /** Cleaners of /tmp remove the sockets of servers that have run for long. */
    private static void socketIsMadeAgain() throws Exception {
        Files.delete(socket(ID));
        Child.tool("jcmd", ID, "VM.version").run().exits(0).mentions("JDK ");
    }

    static class Visited {
        public static void main(String[] args) throws Exception {
            awaitCounters();
            VirtualMachine machine;
            try {
                machine = VirtualMachine.attach(ID);
            } catch (AttachNotSupportedException e) {
                System.out.println(e.getMessage());
                return;
            }
            Check.equal(System.getProperty("user.dir"), machine.getSystemProperties().get("user.dir"));
            Check.that(Files.exists(socket(ID)), "there is a socket");
            System.out.println(ID);
        }
    }

    private static void nothingIsLeft() throws Exception {
        for (String signals : List.of("-Xmixed", "-Xrs")) {
            Child child = Child.java(signals, "-Djdk.attach.allowAttachSelf", "Tools$Visited");
            String id = child.run().exits(0).out.trim();
            Check.that(id.matches("\\d+"), "it attached");
            Check.that(Files.notExists(socket(id)) && Files.notExists(counters(id)), "its files are removed");
        }
    }

    /** The shell gives its own id to a socket on which nothing listens, and then becomes the VM. */
    private static void staleSocket() throws Exception {
        Path dead = Path.of("/tmp", "dead-socket-" + ID);
        try (ServerSocketChannel channel = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            channel.bind(UnixDomainSocketAddress.of(dead));
        }
        String script = "chmod 600 $0 && mv $0 /tmp/.java_pid$$ && exec \"$@\"";
        Child child = Child.java("-Djdk.attach.allowAttachSelf", "Tools$Visited");
        String id = child.under(List.of("sh", "-c", script, dead.toString())).run().exits(0).out.trim();
        Check.that(id.matches("\\d+"), "it attached");
    }

    static class Unlisted {
        public static void main(String[] args) throws Exception {
            Child.tool("jps").run().exits(0);
            Check.that(Files.notExists(counters(ID)), "there are no counters");
        }
    }

    private static void switchedOff() throws Exception {
        Child.java("-XX:+DisableAttachMechanism", "-Djdk.attach.allowAttachSelf", "Tools$Visited").run()
                .prints("The VM does not support the attach mechanism");
        String jdk = "-Dcompile.jdk=" + System.getProperty("compile.jdk");
        Child.java("-XX:-UsePerfData", jdk, "Tools$Unlisted").run().exits(0);
    }
}

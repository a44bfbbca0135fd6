/*
 * @test
 * @summary JaCoCo's agent records the same coverage as on HotSpot
 * @requires vm.compMode == "null" & vm.opt.UseOptimizer == null & vm.opt.StressGC == null
 * @comment Debian's JaCoCo reads no later class files.
 * @requires jdk.version.major == 17
 * @library /lib
 * @run driver Coverage
 */

import java.io.DataInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import support.Check;
import support.Child;

public class Coverage {
    private static final int HEADER = 0x01;
    private static final int SESSION = 0x10;

    static class Measured {
        static int classify(int number) {
            if (number % 15 == 0) {
                return 15;
            }
            return number < 0 ? -1 : 1;
        }

        static void unused() {
            System.out.println("never");
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.out.println(IntStream.range(0, 300_000).map(Measured::classify).sum());
            return;
        }
        Child.tool("jar", "xf", "/usr/share/java/org.jacoco.agent.jar", "jacocoagent.jar").run().exits(0);
        String agent = "-javaagent:jacocoagent.jar=destfile=";
        Child.java(agent + "ours.exec", "Coverage", "run").run().prints("580000");
        Child.tool("java", "-cp", Child.CLASS_PATH, agent + "theirs.exec", "Coverage", "run").run().prints("580000");
        Map<String, String> ours = probes("ours.exec");
        Check.that(ours.keySet().containsAll(Set.of("Coverage", "Coverage$Measured")), "both classes are measured");
        Check.equal(probes("theirs.exec"), ours);
    }

    /** The probes that each class has hit, from JaCoCo's file of execution data. */
    private static Map<String, String> probes(String file) throws Exception {
        Map<String, String> probes = new TreeMap<>();
        try (DataInputStream in = new DataInputStream(Files.newInputStream(Path.of(file)))) {
            for (int block = in.read(); block >= 0; block = in.read()) {
                if (block == HEADER) {
                    in.skipNBytes(4);
                } else if (block == SESSION) {
                    in.readUTF();
                    in.skipNBytes(16);
                } else {
                    long id = in.readLong();
                    String name = in.readUTF();
                    probes.put(name, id + " " + HexFormat.of().formatHex(in.readNBytes((readCount(in) + 7) / 8)));
                }
            }
        }
        return probes;
    }

    private static int readCount(DataInputStream in) throws Exception {
        int low = in.readUnsignedByte();
        return low < 0x80 ? low : low & 0x7f | readCount(in) << 7;
    }
}

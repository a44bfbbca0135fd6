/*
 * @test
 * @summary What jcmd and jstat say about class loaders, metaspace, code and the process
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm -XX:MaxMetaspaceSize=200m -XX:ReservedCodeCacheSize=40m Reports
 */

import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

public class Reports {
    private static final List<ClassLoader> LOADERS = new ArrayList<>();

    static class Payload {}

    static class Loader extends ClassLoader {
        Loader(String name, ClassLoader parent) {
            super(name, parent);
        }

        Loader withPayload() throws Exception {
            try (InputStream stream = Reports.class.getResourceAsStream("Reports$Payload.class")) {
                byte[] bytes = stream.readAllBytes();
                defineClass(null, bytes, 0, bytes.length);
            }
            return this;
        }
    }

    public static void main(String[] args) throws Exception {
        createLoaders();
        loaders();
        metaspace();
        classCounters();
        code();
        process();
    }

    private static void createLoaders() throws Exception {
        var parent = new Loader("two\nlines", null);
        for (int count = 0; count < 3; count++) {
            LOADERS.add(new Loader("leaf", parent).withPayload());
        }
    }

    private static void loaders() throws Exception {
        String parent = "\n      +-- \"two\\nlines\", Reports$Loader";
        String leaf = "\n            +-- \"leaf\", Reports$Loader";
        Check.contains(parent + leaf + " (+ 2 more)\n", Jcmd.run("VM.classloaders"));
        Check.contains(parent + leaf.repeat(3) + "\n", Jcmd.run("VM.classloaders fold=false"));
        Check.contains(leaf + "\n                  |     Reports$Payload\n", Jcmd.run("VM.classloaders show-classes"));

        String table = Jcmd.run("VM.classloader_stats");
        var rows = table.lines().filter(it -> it.endsWith(" Reports$Loader")).map(it -> it.split(" +")).toList();
        Check.equal(List.of("0", "1", "1", "1"), rows.stream().map(row -> row[3]).sorted().toList());
        String[] row = rows.stream().filter(it -> it[3].equals("1")).findAny().orElseThrow();
        Check.that(0 < Long.parseLong(row[5]) && Long.parseLong(row[5]) < Long.parseLong(row[4]), table);
        Check.that(rows.stream().anyMatch(it -> it[0].equals(row[1])), "the parent has a row in " + table);
        Child.tool("jmap", "-clstats", Jcmd.ID).run().exits(0).mentions("<boot class loader>");
    }

    private static long poolUsage(String name) {
        var pools = ManagementFactory.getMemoryPoolMXBeans().stream();
        return pools.filter(pool -> pool.getName().equals(name)).findAny().orElseThrow().getUsage().getUsed();
    }

    private static void metaspace() throws Exception {
        long before = poolUsage("Metaspace");
        String report = Jcmd.run("VM.metaspace show-loaders scale=1");
        long used = Jcmd.number("Usage:\n +(\\d+) bytes used", report);
        Check.that(before <= used && used <= poolUsage("Metaspace"), report);
        Check.that(used <= Jcmd.number("(\\d+) bytes committed", report), report);
        Check.contains("\"leaf\", Reports$Loader: 1 classes, ", report);
        Check.contains("MaxMetaspaceSize: 200.00 MB", Jcmd.run("VM.metaspace basic"));
    }

    private static void classCounters() throws Exception {
        var bean = ManagementFactory.getClassLoadingMXBean();
        LOADERS.clear();
        System.gc();
        long loaded = bean.getTotalLoadedClassCount();
        long unloaded = bean.getUnloadedClassCount();
        Check.that(unloaded >= 3, "the payloads are unloaded");

        // The counters may lag behind by a moment.
        List<String> row;
        do {
            row = Jcmd.statistics("-class");
        } while (Long.parseLong(row.get(0)) < loaded || Long.parseLong(row.get(2)) < unloaded);
        Check.that(Long.parseLong(row.get(0)) <= bean.getTotalLoadedClassCount(), "loaded in " + row);
        Check.that(Long.parseLong(row.get(2)) <= bean.getUnloadedClassCount(), "unloaded in " + row);
        double unloadedSize = Double.parseDouble(row.get(3));
        Check.that(0 < unloadedSize && unloadedSize < Double.parseDouble(row.get(1)), "sizes in " + row);
    }

    private static int hot(int value) {
        return value * 31 + 7;
    }

    private static void code() throws Exception {
        for (int count = 0; count < 2000; count++) {
            hot(count);
        }
        Check.contains("Command executed successfully", Jcmd.run("Compiler.perfmap names-%p.map"));
        List<String> names = Files.readAllLines(Path.of("names-" + Jcmd.ID + ".map"));
        String line = names.stream().filter(name -> name.contains("Reports::hot")).findAny().orElseThrow();
        long address = Long.parseLong(line.split(" ")[0], 16);

        String cache = Jcmd.run("Compiler.codecache");
        Check.equal(40 << 10, Jcmd.number("CodeCache: size=(\\d+)Kb", cache));
        Check.that(Jcmd.number("CodeCache: size=\\d+Kb used=(\\d+)Kb", cache) > 0, cache);
        boolean isInBounds = cache.lines().filter(it -> it.startsWith(" bounds"))
                .map(it -> it.split("[\\[\\], ]+"))
                .anyMatch(bounds -> Long.decode(bounds[2]) <= address && address < Long.decode(bounds[3]));
        Check.that(isInBounds, line + " lies in " + cache);
        Check.contains("Cannot write", Jcmd.run("Compiler.perfmap no/such/folder"));

        long before = Long.parseLong(Jcmd.statistics("-compiler").get(0));
        for (int count = 0; count < 2000; count++) {
            hotLater(count);
        }
        while (Long.parseLong(Jcmd.statistics("-compiler").get(0)) <= before) {
            Thread.sleep(100);
        }
        Check.that(!Jcmd.statistics("-compiler").contains("-"), "no counter is missing");
    }

    private static int hotLater(int value) {
        return value * 17 + 3;
    }

    private static void process() throws Exception {
        Check.contains("/libjava.so\n", Jcmd.run("VM.dynlibs"));
        String info = Jcmd.run("VM.info");
        Check.contains("Process: " + Jcmd.ID, info);
        Check.contains("-XX:MaxMetaspaceSize=209715200", info);
        Check.contains("CodeCache: size=40960Kb", info);
        Check.contains("/libjava.so\n", info);
        Check.that(Jcmd.number("\nResident Set Size: (\\d+)K", info) > 0, info);
    }
}

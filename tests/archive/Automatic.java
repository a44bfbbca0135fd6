/*
 * @test
 * @summary With one flag a run leaves an archive, which outlives a jar's change, in a cache of limited size
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver/timeout=240 Automatic
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import support.Check;
import support.Child;

public class Automatic {
    static final Path CACHE = Path.of("my cache é").toAbsolutePath();
    static final Path FOLDER = CACHE.resolve("bromo/applications");
    static final String STABLE = """
            public class Stable {
                public static long apply(java.util.function.IntSupplier supplier) {
                    long total = 0;
                    for (int i = 0; i < 100_000; i++) {
                        total += supplier.getAsInt();
                    }
                    return total;
                }
            }
            """;
    static final String CHANGING = """
            public class Changing implements java.util.function.IntSupplier {
                @Override
                public int getAsInt() {
                    return %d;
                }
            }
            """;
    static final String MAIN = """
            public class Main {
                public static void main(String[] args) {
                    Runnable task = () -> System.out.println("total " + Stable.apply(new Changing()));
                    task.run();
                }
            }
            """;

    static Child app(String classPath, String... options) {
        List<String> words = new ArrayList<>(List.of(options));
        words.addAll(List.of("-Xbatch", "-Xlog:cds,class+load", "-cp", classPath, "Main"));
        return Child.launcher(words.toArray(String[]::new))
            .with("JAVA_TOOL_OPTIONS", "-XX:+AutoCreateSharedArchive")
            .with("XDG_CACHE_HOME", CACHE.toString());
    }

    static Child app() {
        return app("main.jar:changing.jar:stable.jar");
    }

    /** The background processes that write this test's archives. */
    static List<ProcessHandle> dumps() {
        String here = Path.of("").toAbsolutePath().toString();
        return ProcessHandle.allProcesses().filter(process -> {
            String line = process.info().commandLine().orElse("");
            return line.contains("-Xshare:dump") && line.contains(here);
        }).toList();
    }

    static Child.Result finish(Child child) throws Exception {
        Child.Result result = child.run().exits(0);
        awaitDumps();
        return result;
    }

    static void awaitDumps() throws Exception {
        do {
            Thread.sleep(100);
        } while (!dumps().isEmpty());
    }

    static List<Path> archives() throws Exception {
        try (Stream<Path> files = Files.list(FOLDER)) {
            return files.filter(file -> file.toString().endsWith(".jsa")).toList();
        }
    }

    static void expectLoaded(Child.Result result, String... names) {
        Stream<String> all = Stream.of("Main", "Changing", "Stable");
        Check.equal(List.of(names), all.filter(name -> result.out.contains("] " + name + " source: file:")).toList());
    }

    static void manyAtOnce() throws Exception {
        List<Process> processes = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            processes.add(app().start(Path.of(i + ".log")));
        }
        for (int i = 0; i < 4; i++) {
            Check.equal(0, processes.get(i).waitFor());
            Check.contains("total 100000", Files.readString(Path.of(i + ".log")));
        }
        awaitDumps();
        Check.equal(1, archives().size());
    }

    static void changedJar() throws Exception {
        Archives.build("changing", CHANGING.formatted(2));
        Child.Result partial = app().run().exits(0).mentions("changing.jar has changed").mentions("total 200000");
        expectLoaded(partial.mentions("Leaving out the optimised code of Stable::apply"), "Main", "Changing");

        dumps().forEach(ProcessHandle::destroyForcibly);
        awaitDumps();
        finish(app()).mentions("total 200000");
        expectLoaded(finish(app()).mentions("total 200000"));
    }

    static void hiddenClass() throws Exception {
        Archives.build("changing", CHANGING.formatted(2), STABLE.replace("100_000", "5"));
        expectLoaded(finish(app()).mentions("total 10\n"), "Main", "Changing", "Stable");
    }

    static void limit() throws Exception {
        Path older = archives().get(0);
        String room = "-XX:SharedArchiveCacheSize=" + Files.size(older) * 3 / 2;
        finish(app("main.jar:changing.jar", room)).mentions("in the background");
        Check.equal(1, archives().size());
        Check.that(!Files.exists(older), "the older archive is gone");
    }

    static void namedFile() throws Exception {
        Files.writeString(Path.of("notes.txt"), "mine");
        finish(app("main.jar:changing.jar", "-XX:SharedArchiveFile=notes.txt")).mentions("cannot be used or replaced");
        Check.equal("mine", Files.readString(Path.of("notes.txt")));
        finish(app("main.jar:changing.jar", "-XX:SharedArchiveFile=own.jsa")).mentions("own.jsa yet");
        expectLoaded(finish(app("main.jar:changing.jar", "-XX:SharedArchiveFile=own.jsa")));
    }

    public static void main(String[] args) throws Exception {
        Archives.build("stable", STABLE);
        Archives.build("changing", CHANGING.formatted(1));
        Archives.build("main", MAIN);

        manyAtOnce();
        Child.Result second = finish(app()).mentions("total 100000");
        expectLoaded(second);
        Check.that(!second.out.contains("in the background"), "an archive that fits is left alone");
        changedJar();
        hiddenClass();
        limit();
        namedFile();
    }
}

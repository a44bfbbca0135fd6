/*
 * @test
 * @summary An application's classes come from its archive as they would from its jars, and never once they are stale
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver Application
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

public class Application {
    static final String MAIN = """
            package app;

            public class Main {
                interface Noisy {
                    int MARK = System.out.append("Noisy is initialised\\n").hashCode();

                    void run();

                    default void unused() {}
                }

                record Point(int x) {}

                public static void main(String[] args) {
                    System.out.println("first");
                    Noisy noisy = () -> System.out.println(lib.Library.word() + " " + new Point(1));
                    noisy.run();
                    Runnable quiet = () -> {};
                    for (Class<?> type : java.util.List.of(Main.class, quiet.getClass(), lib.Library.class)) {
                        System.out.println(type.getProtectionDomain().getCodeSource().getLocation());
                        System.out.println(type.getPackage() + " " + type.getPackage().getImplementationVersion());
                    }
                    System.out.println(java.sql.Date.class.getProtectionDomain().getCodeSource().getLocation());
                }
            }
            """;

    static void buildLibrary(String word) throws Exception {
        String source = "package lib; public class Library { public static String word() { return \"%s\"; } }";
        Files.writeString(Path.of("Library.java"), source.formatted(word));
        Child.tool("javac", "-d", "classes", "Library.java", "Main.java").run().exits(0);
        Child.tool("jar", "-c0f", "my é/lib.jar", "-C", "classes", "lib").run().exits(0);
    }

    static Child.Result run(String folder, String... options) throws Exception {
        List<String> words = new ArrayList<>(List.of(options));
        words.addAll(List.of("-jar", folder + "/app.jar"));
        return Child.launcher(words.toArray(String[]::new)).run();
    }

    static void expectArchived(String folder) throws Exception {
        Child.Result archived = run(folder, "-Xshare:on", "-XX:SharedArchiveFile=app.jsa", "-Xlog:class+load:stderr");
        Check.equal(run(folder, "-Xshare:off").exits(0).out, archived.exits(0).out);
        Check.contains("] lib.Library source: shared objects file", archived.err);
    }

    static void checkAotOptions() throws Exception {
        run("my é", "-Xint", "-XX:AOTCacheOutput=one-step.aot").exits(0);
        run("my é", "-Xint", "-XX:AOTMode=record", "-XX:AOTConfiguration=app.list").exits(0);
        run("my é", "-XX:AOTMode=create", "-XX:AOTConfiguration=app.list", "-XX:AOTCache=two-steps.aot").exits(0);
        for (String cache : List.of("one-step.aot", "two-steps.aot")) {
            Check.equal(-1, Files.mismatch(Path.of("app.jsa"), Path.of(cache)));
        }
        run("my é", "-XX:AOTCache=one-step.aot", "-Xlog:cds").exits(0).mentions("Using one-step.aot");
        run("my é", "-XX:AOTMode=on", "-XX:AOTCache=missing.aot").exits(1).mentions("missing.aot");
        run("my é", "-XX:AOTMode=record").exits(1).mentions("needs AOTCacheOutput or AOTConfiguration");
        run("my é", "-XX:AOTCache=one-step.aot", "-Xshare:off").exits(1).mentions("cannot be mixed");
        run("my é", "-XX:AOTCache=one-step.aot", "-XX:AOTCacheOutput=new.aot").exits(1).mentions("AOTCache cannot");
    }

    static void checkMultiRelease() throws Exception {
        String source = "public class Versioned { public static void main(String[] args) { System.out.println(%d); } }";
        for (int release : new int[] {8, 11, 99}) {
            Archives.build("v" + release, source.formatted(release));
        }
        for (int release : new int[] {11, 99}) {
            Path folder = Files.createDirectories(Path.of("v8/META-INF/versions/" + release));
            Files.copy(Path.of("v" + release, "Versioned.class"), folder.resolve("Versioned.class"));
        }
        for (boolean isMultiRelease : new boolean[] {true, false}) {
            Files.writeString(Path.of("versions"), "Multi-Release: " + isMultiRelease + "\n");
            Child.tool("jar", "-cfm", "v8.jar", "versions", "-C", "v8", ".").run().exits(0);
            Child.launcher("-XX:ArchiveClassesAtExit=v8.jsa", "-cp", "v8.jar", "Versioned").run().exits(0);
            String line = "-XX:SharedArchiveFile=v8.jsa -Xlog:class+load:stderr -cp v8.jar Versioned";
            Child.Result run = Child.launcher(line.split(" ")).run();
            run.prints(isMultiRelease ? "11" : "8").mentions("] Versioned source: shared objects file");
        }
    }

    public static void main(String[] args) throws Exception {
        checkMultiRelease();
        Files.createDirectory(Path.of("my é"));
        Files.writeString(Path.of("Main.java"), MAIN);
        Files.writeString(Path.of("manifest"), "Class-Path: missing.jar lib.jar\nImplementation-Version: 1.5\n");
        buildLibrary("old");
        Child.tool("jar", "-cfme", "my é/app.jar", "manifest", "app.Main", "-C", "classes", "app").run().exits(0);

        // Without profiles, two runs leave the same record.
        run("my é", "-XX:ArchiveClassesAtExit=app.jsa", "-Xint").exits(0);
        checkAotOptions();
        run("my é", "-XX:ArchiveClassesAtExit=app.jsa").exits(0).mentions("old Point[x=1]");
        expectArchived("my é");

        Path library = Path.of("my é/lib.jar");
        FileTime time = FileTime.fromMillis(1_000_000_000);
        Files.setLastModifiedTime(library, time);
        Files.move(Path.of("my é"), Path.of("moved"));
        expectArchived("moved");
        Files.move(Path.of("moved"), Path.of("my é"));

        Files.copy(library, Path.of("my é/missing.jar"));
        run("my é", "-Xshare:on", "-XX:SharedArchiveFile=app.jsa").exits(1).mentions("missing.jar has changed");
        Files.delete(Path.of("my é/missing.jar"));

        long size = Files.size(library);
        buildLibrary("new");
        Files.setLastModifiedTime(library, time);
        Check.equal(size, Files.size(library));
        run("my é", "-XX:SharedArchiveFile=app.jsa").exits(0)
                .mentions("new Point[x=1]")
                .mentions("lib.jar has changed");
    }
}

/*
 * @test
 * @summary Module options give the same layer with an archive as without, and an archive covers the module path
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver ModulePath
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

public class ModulePath {
    static final String MAIN = """
            package app;

            import java.nio.file.spi.FileSystemProvider;
            import java.util.List;
            import java.util.function.Supplier;

            public class Main {
                static String find(String name) {
                    try {
                        Class<?> type = Class.forName(name);
                        return type.getModule() + " " + (type.getModule().getLayer() == ModuleLayer.boot());
                    } catch (ClassNotFoundException missing) {
                        return "no " + name;
                    }
                }

                public static void main(String[] args) throws Exception {
                    Supplier<String> word = () -> "the word is " + lib.Library.word();
                    System.out.println(word.get());
                    for (Class<?> type : List.of(Main.class, Main[].class, word.getClass(), lib.Library.class)) {
                        System.out.println(type.getModule().getName() + " " + type.getPackage());
                    }
                    System.out.println(lib.Library.class.getProtectionDomain().getCodeSource().getLocation());
                    System.out.println(ModuleLayer.boot().modules().stream().map(Module::getName).sorted().toList());
                    System.out.println(find("java.util.logging.Logger") + " " + find("java.lang.String"));
                    System.out.println(FileSystemProvider.installedProviders().size());
                    System.out.println(Object.class.getModule().isExported("sun.nio.ch", Main.class.getModule()));
                    System.out.println(Class.forName("lib.hidden.Secret").getMethod("tell").canAccess(null));
                }
            }
            """;

    static void write(String file, String text) throws Exception {
        Files.createDirectories(Path.of(file).getParent());
        Files.writeString(Path.of(file), text);
    }

    static void build(String word, String... modules) throws Exception {
        String library = "package lib; public class Library { public static String word() { return \"%s\"; } }";
        write("src/lib/lib/Library.java", library.formatted(word));
        Child.tool("javac", "--module-source-path", "src", "-d", "classes", "-m", "app,lib").run().exits(0);
        for (String module : modules) {
            Child.tool("jar", "-cf", "my é/" + module + ".jar", "-C", "classes/" + module, ".").run().exits(0);
        }
    }

    static Child.Result run(String options, List<String> launch) throws Exception {
        List<String> words = new ArrayList<>(List.of(options.split(" ")));
        words.addAll(launch);
        return Child.launcher(words.toArray(String[]::new)).run();
    }

    /** Returns the log of the run with the archive. */
    static String expectSame(String archive, List<String> launch) throws Exception {
        String options = "-Xshare:on -Xlog:cds,class+load:stderr -XX:SharedArchiveFile=" + archive;
        Child.Result archived = run(options, launch).exits(0).mentions("Using " + archive);
        Check.equal(run("-Xshare:off", launch).exits(0).out, archived.out);
        return archived.err;
    }

    public static void main(String[] args) throws Exception {
        write("src/app/module-info.java", "module app { requires lib; }");
        write("src/app/app/Main.java", MAIN);
        write("src/lib/module-info.java", "module lib { exports lib; }");
        write("src/lib/lib/hidden/Secret.java",
                "package lib.hidden; public class Secret { public static void tell() {} }");
        Files.createDirectory(Path.of("my é"));
        build("old", "app", "lib");

        List<String> modular = List.of("-p", "my é", "-m", "app/app.Main");
        List<String> limited = List.of("--limit-modules=lib", "--add-exports=java.base/sun.nio.ch=app",
                "-p", "my é", "-m", "app/app.Main");
        List<String> mixed = List.of("-p", "my é/lib.jar", "--add-modules", "lib", "-cp", "my é/app.jar", "app.Main");
        Archives.dumping("default.jsa").run().exits(0);
        for (List<String> launch : List.of(modular, limited, mixed)) {
            expectSame("default.jsa", launch);
            run("-XX:ArchiveClassesAtExit=app.jsa", launch).exits(0);
            String log = expectSame("app.jsa", launch);
            Check.contains("] app.Main source: shared objects file", log);
            Check.contains("] lib.Library source: shared objects file", log);
        }
        run("-XX:SharedArchiveFile=default.jsa", List.of("-m", "absent/Main")).exits(1).mentions("absent not found");
        run("-XX:SharedArchiveFile=app.jsa", modular).exits(0).mentions("cannot be used");

        build("new", "lib");
        run("-XX:SharedArchiveFile=app.jsa", mixed).exits(0)
                .mentions("the word is new")
                .mentions("a jar on the module path has changed");
    }
}

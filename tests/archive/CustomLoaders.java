/*
 * @test
 * @summary A custom loader gets an archived class only for the same bytes and supertypes, and still verified
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver CustomLoaders
 */

import java.util.List;
import support.Check;
import support.Child;

public class CustomLoaders {
    static final String HOST = """
            import java.lang.ref.WeakReference;
            import java.net.*;
            import java.nio.file.Path;

            public class Host {
                static WeakReference<Object> deploy(String[] jars) throws Exception {
                    URL[] urls = new URL[jars.length];
                    for (int i = 0; i < jars.length; i++) {
                        urls[i] = Path.of(jars[i]).toUri().toURL();
                    }
                    try (URLClassLoader loader = new URLClassLoader(urls)) {
                        Class<?> type = loader.loadClass("Plugin");
                        System.out.println(type.getConstructor().newInstance());
                        System.out.println(type.getClassLoader() == loader);
                        System.out.println(type.getProtectionDomain().getCodeSource().getLocation());
                        return new WeakReference<>(type);
                    } catch (VerifyError error) {
                        System.out.println("refused");
                        return new WeakReference<>(null);
                    }
                }

                public static void main(String[] args) throws Exception {
                    for (int round = 0; round < 2; round++) {
                        WeakReference<Object> type = deploy(args);
                        System.gc();
                        System.out.println("unloaded: " + (type.get() == null));
                    }
                }
            }
            """;
    static final String BASE = "public class Base { %s protected String word = \"%s\"; }";
    static final String PART = "public class Part %s {}";
    static final String PLUGIN = """
            public class Plugin extends Base {
                static int instances;
                final int number = ++instances;

                static Base widen(Part part) {
                    return part;
                }

                @Override
                public String toString() {
                    java.util.function.Supplier<String> text = () -> word + " " + number + " " + Plugin.class;
                    return text.get() + " " + widen(new Part()).getClass();
                }
            }
            """;

    static Child.Result run(String option, String jars) throws Exception {
        String line = option + " -Xlog:cds=debug:stderr -cp host.jar Host " + jars;
        return Child.launcher(line.split(" ")).run().exits(0);
    }

    static Child.Result expect(String jars, String... adopted) throws Exception {
        Child.Result archived = run("-XX:SharedArchiveFile=app.jsa", jars);
        Check.equal(run("-Xshare:off", jars).out, archived.out);
        List<String> found = archived.err.lines()
            .filter(line -> line.contains(" for java.net.URLClassLoader"))
            .map(line -> line.replaceAll(".*archived (\\w+) .*", "$1"))
            .distinct()
            .toList();
        Check.equal(List.of(adopted), found);
        return archived;
    }

    public static void main(String[] args) throws Exception {
        Archives.build("host", HOST);
        Archives.build("plugin", BASE.formatted("", "old"), PART.formatted("extends Base"), PLUGIN);
        Archives.build("base", BASE.formatted("long padding;", "new"));
        Archives.build("part", PART.formatted(""));
        run("-XX:ArchiveClassesAtExit=app.jsa", "plugin.jar");

        expect("plugin.jar", "Base", "Plugin", "Part").mentions("old 1 class Plugin").mentions("unloaded: true");
        expect("base.jar plugin.jar").mentions("new 1 class Plugin").mentions("its supertypes are not the archived");
        expect("part.jar plugin.jar", "Base", "Plugin").mentions("refused");
    }
}

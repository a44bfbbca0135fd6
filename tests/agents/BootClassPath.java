/*
 * @test
 * @summary What an agent adds to the boot class path gives classes, and resources too if it is added at the start
 * @requires vm.compMode != "Xint" & vm.compMode != "Xcomp" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @build Probe
 * @run driver BootClassPath
 */

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import support.Check;
import support.Child;
import support.ClassBuilder;

public class BootClassPath {
    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            for (String name : new String[] {"Option", "Early", "Late"}) {
                writeJar(name);
            }
            Files.writeString(Files.createDirectories(Path.of("folder")).resolve("shared.txt"), "folder");
            String agent = "-javaagent:" + Probe.writeJar(Map.of("Boot-Class-Path", "Early.jar absent.jar folder/"));
            Child.java(agent, "BootClassPath", "child").run().prints("Early", "folder");
            Child.java(agent, "-Xbootclasspath/a:Option.jar", "BootClassPath", "child").run()
                    .prints("Option", "Early", "folder");
            return;
        }
        Probe.instrumentation.appendToBootstrapClassLoaderSearch(new JarFile("Late.jar"));
        Class<?> early = Class.forName("Early", false, null);
        Check.that(early.getResource("Early.class") != null, "a boot class finds its own file");
        Check.equal(null, Class.forName("Late", false, null).getResource("Late.class"));
        for (var url : Collections.list(ClassLoader.getPlatformClassLoader().getResources("shared.txt"))) {
            try (var stream = url.openStream()) {
                System.out.println(new String(stream.readAllBytes()));
            }
        }
    }

    private static void writeJar(String name) throws IOException {
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(Path.of(name + ".jar")))) {
            jar.putNextEntry(new JarEntry(name + ".class"));
            jar.write(new ClassBuilder(52, ClassBuilder.PUBLIC, name, ClassBuilder.OBJECT).bytes());
            jar.putNextEntry(new JarEntry("shared.txt"));
            jar.write(name.getBytes());
        }
    }
}

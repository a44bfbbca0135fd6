/*
 * @test
 * @summary No class of java.base keeps an archive from being made, or brings the dump's surroundings into it
 * @requires vm.compMode == "null" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver AnyClass
 */

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.Stream;
import support.Child;

public class AnyClass {
    static class Probe {
        public static void main(String[] args) {
            System.out.println(ForkJoinPool.getCommonPoolParallelism());
        }
    }

    public static void main(String[] args) throws Exception {
        Path module = Path.of(URI.create("jrt:/java.base"));
        try (Stream<Path> files = Files.walk(module)) {
            List<String> names = files.map(file -> module.relativize(file).toString())
                    .filter(name -> name.contains("/") && name.endsWith(".class"))
                    .map(name -> name.substring(0, name.lastIndexOf('.')))
                    .toList();
            Files.write(Path.of("all.list"), names);
        }
        Child.launcher("-Xshare:dump", "-XX:SharedClassListFile=all.list", "-XX:SharedArchiveFile=all.jsa")
                .run()
                .exits(0);
        Child.java("-Xshare:on", "-XX:SharedArchiveFile=all.jsa", "-XX:ActiveProcessorCount=4", "AnyClass$Probe")
                .run().prints("3");
    }
}

/*
 * @test
 * @summary -XX:RecordRun writes a record with its format, the program and each pause
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver RecordRun
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import support.Check;
import support.Child;

public class RecordRun {
    static class Collects {
        public static void main(String[] args) {
            System.gc();
        }
    }

    public static void main(String[] args) throws Exception {
        String name = Collects.class.getName();
        Child.launcher("-XX:RecordRun=a: run.log", "-cp", Child.CLASS_PATH, name).run().exits(0);

        List<String> lines = Files.readAllLines(Path.of("a: run.log"));
        Check.that(lines.get(0).matches("\\[[0-9.]+s]\\[info]\\[record] format 1"), lines.get(0));
        Check.contains("[record] program " + name, lines.get(1));
        String pause = ".*\\[gc *] GC\\(\\d+\\) Pause Full \\(System.gc\\(\\)\\) \\d+M->\\d+M\\(\\d+M\\) [0-9.]+ms";
        Check.that(lines.stream().anyMatch(line -> line.matches(pause)), lines.toString());
    }
}

/*
 * @test
 * @summary The JDK's resources are read through the VM's own mapping of the module image
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 */

import java.io.DataInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import support.Check;

public class ImageResources {
    public static void main(String[] args) throws Exception {
        try (DataInputStream resource = new DataInputStream(Object.class.getResourceAsStream("Object.class"))) {
            Check.equal(0xCAFEBABE, resource.readInt());
        }
        List<String> mappings = Files.readAllLines(Path.of("/proc/self/maps"));
        Check.equal(1, mappings.stream().filter(line -> line.endsWith("/lib/modules")).count());
        Check.that(mappings.stream().noneMatch(line -> line.contains("libjimage")), "libjimage is not loaded");
    }
}

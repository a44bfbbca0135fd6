/*
 * @test
 * @summary A start that cannot work ends with code 1 and a message that names the cause
 * @library /lib
 * @run driver Mistakes
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Child;

public class Mistakes {
    public static void main(String[] args) throws Exception {
        refused("Usage:");
        refused("Unrecognized option: -bogus", "-bogus", "Main");
        refused("Unrecognized VM option 'Bogus'", "-XX:+Bogus", "Main");
        refused("Invalid maximum heap size: -Xmx1q", "-Xmx1q", "Main");
        refused("Too small maximum heap", "-Xmx1k", "Main");
        refused("Too small initial heap", "-Xms1k", "Main");
        refused("larger value than the maximum heap size", "-Xms64m", "-Xmx32m", "Main");
        refused("stack size specified is too small", "-Xss1k", "Main");
        refused("-cp requires class path specification", "-cp");
        refused("could not open `absent'", "@absent");
        refused("Could not find or load main class Absent", "Absent");
        refused("Main method not found in class java.lang.Object", "java.lang.Object");
        refused("Module absent not found", "-m", "absent/Main");
        refused("Unable to access jarfile absent.jar", "-jar", "absent.jar");

        Files.writeString(Path.of("damaged.jar"), "PK, and then not a zip file at all");
        refused("Invalid or corrupt jarfile damaged.jar", "-jar", "damaged.jar");
        Files.writeString(Path.of("Damaged.class"), "not a class file");
        refused("Incompatible magic value", "Damaged");
    }

    private static void refused(String cause, String... arguments) throws Exception {
        Child.launcher(arguments).run().exits(1).mentions(cause);
    }
}

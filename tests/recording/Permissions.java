/*
 * @test
 * @summary Under a security manager, the permission to use the recorder is enough to record
 * @requires jdk.version.major < 24
 * @library /lib
 * @run driver Permissions
 */

import java.nio.file.Files;
import java.nio.file.Path;
import jdk.jfr.Recording;
import support.Child;

public class Permissions {
    private static final String POLICY = """
            grant {
                permission jdk.jfr.FlightRecorderPermission "accessFlightRecorder";
            };
            """;

    static class Program {
        public static void main(String[] args) {
            try (Recording recording = new Recording()) {
                recording.start();
                System.out.println("state: " + recording.getState());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of("policy"), POLICY);
        Child.java("-Djava.security.manager", "-Djava.security.policy=policy", "Permissions$Program")
                .run()
                .exits(0)
                .mentions("state: RUNNING");
    }
}

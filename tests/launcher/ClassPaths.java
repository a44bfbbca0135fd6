/*
 * @test
 * @summary Folders, jars, wildcards, CLASSPATH and manifests all lead to classes
 * @library /lib
 * @build Echo
 * @run driver ClassPaths
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Child;

public class ClassPaths {
    private static final String ASK = "?java.class.path";
    private static final String CLASSES = System.getProperty("test.classes");

    public static void main(String[] args) throws Exception {
        Files.createDirectories(Path.of("my lib"));
        Child.tool("jar", "cf", "my lib/echo.jar", "-C", CLASSES, "Echo.class").run().exits(0);
        Files.writeString(Path.of("manifest"), "Main-Class: Echo\r\nClass-Path: my%20lib/echo.jar\r\n");
        Child.tool("jar", "cfm", "app.jar", "manifest").run().exits(0);

        Child.launcher("-cp", "absent:my lib/*", "Echo", ASK).run().prints("absent:my lib/echo.jar");
        Child.launcher("Echo", ASK).with("CLASSPATH", "my lib/*").run().prints("my lib/echo.jar");
        Child.launcher("-cp", "absent", "Echo").with("CLASSPATH", "my lib/*").run().exits(1).mentions("Echo");
        Child.launcher("-cp", "ignored", "-jar", "app.jar", ASK, "-version").run().prints("app.jar", "-version");

        Files.copy(Path.of(CLASSES, "Echo.class"), Path.of("Echo.class"));
        Child.launcher("Echo", ASK).run().prints(".");
    }
}

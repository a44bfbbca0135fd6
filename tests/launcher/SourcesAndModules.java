/*
 * @test
 * @summary A program can be a source file, or a module
 * @library /lib
 * @run driver SourcesAndModules
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Child;

public class SourcesAndModules {
    public static void main(String[] args) throws Exception {
        Path echo = Path.of(System.getProperty("test.src"), "Echo.java");
        Child.launcher(echo.toString(), "from source").run().prints("from source");

        Files.writeString(Path.of("module-info.java"), "module app {}");
        Files.writeString(Path.of("Echo.java"), "package app;\n" + Files.readString(echo));
        Child.tool("javac", "-d", "mods/app", "module-info.java", "Echo.java").run().exits(0);
        Child.java("-p", "mods", "-m", "app/app.Echo", "?jdk.module.main").run().prints("app");
        Child.launcher("-p", "mods", "--describe-module", "app").run().exits(0).mentions("contains app");
    }
}

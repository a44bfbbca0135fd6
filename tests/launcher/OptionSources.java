/*
 * @test
 * @summary Options come from argument files and the environment, and the later one wins
 * @library /lib
 * @build Echo
 * @run driver OptionSources
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Child;

public class OptionSources {
    public static void main(String[] args) throws Exception {
        String options = "# A comment\n-Da=\"two words\"\n\n-Db=\"joined \\\n    lines\"\nEcho ?a\n";
        for (String lineEnd : new String[] {"\n", "\r\n"}) {
            Files.writeString(Path.of("my options"), options.replace("\n", lineEnd));
            Child.java("@my options", "?b", "@kept").run().prints("two words", "joined lines", "@kept");
        }

        Child.java("-Dc=line", "-Dd=line", "Echo", "?a", "?b", "?c", "?d")
            .with("JAVA_TOOL_OPTIONS", "-Da=tool -Db=tool")
            .with("JDK_JAVA_OPTIONS", "-Db='j d k' -Dc=jdk")
            .with("_JAVA_OPTIONS", "-Dd=last")
            .run()
            .prints("tool", "j d k", "line", "last")
            .mentions("Picked up JAVA_TOOL_OPTIONS: -Da=tool -Db=tool");
    }
}

/*
 * @test
 * @summary The launcher answers on the stream that java uses
 * @library /lib
 * @build Echo
 * @run driver Questions
 */

/*
 * @test id=name
 * @summary bromo's version names it
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver Questions bromo
 */

import support.Check;
import support.Child;

public class Questions {
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            Child.launcher("-version").run().exits(0).mentions(args[0]);
            return;
        }
        String version = System.getProperty("java.version");
        Check.contains("version \"" + version + "\"", Child.launcher("-version").run().prints().err);
        Check.contains(version, Child.launcher("--version").run().exits(0).out);
        Check.contains("--module-path", Child.launcher("--help").run().exits(0).out);
        Check.contains("java.base@", Child.launcher("--list-modules").run().exits(0).out);
        Child.java("-verbose:jni", "Echo").run().exits(0).mentions("native method java.lang.ClassLoader::defineClass1");
        String loaded = Child.java("-verbose:class", "Echo").run().exits(0).out;
        Check.contains(" Echo source: file:", loaded);
        Check.contains(" java.lang.Object source: ", loaded);
        Check.contains(" for linux-amd64 JRE (", Child.launcher("-Xinternalversion").run().exits(0).out);
        Check.equal(Runtime.version(), Runtime.Version.parse(System.getProperty("java.vm.version")));
        Child.java("--dry-run", "Echo", "never printed").run().prints();
    }
}

/*
 * @test
 * @summary An agent may replace every class that is loaded, those of the module system too
 * @library /lib
 * @build Probe
 * @run main/othervm EveryClass
 */

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import support.Check;
import support.Child;

public class EveryClass implements ClassFileTransformer {
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        return bytes;
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            Child.Result result = Child.java("-javaagent:" + Probe.writeJar(), "EveryClass", "child").run();
            result.prints("true");
            Check.that(!result.err.contains("ASSERTION FAILED"), result.err);
            return;
        }
        Probe.instrumentation.addTransformer(new EveryClass());
        Module base = Class.forName("java.util.concurrent.Phaser").getModule();
        System.out.println(base.canRead(EveryClass.class.getModule()));
    }
}

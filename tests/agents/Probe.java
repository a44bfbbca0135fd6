import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** An agent that only hands out its instrumentation. */
public final class Probe {
    static volatile Instrumentation instrumentation;
    static volatile String options;

    private Probe() {}

    public static void premain(String given, Instrumentation offered) {
        options = given;
        instrumentation = offered;
    }

    public static void agentmain(String given, Instrumentation offered) {
        premain(given, offered);
    }

    /** The jar has only a manifest; this class is on the class path. */
    static String writeJar() throws Exception {
        return writeJar(Map.of());
    }

    static String writeJar(Map<String, String> moreAttributes) throws Exception {
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        attributes.putValue("Premain-Class", "Probe");
        attributes.putValue("Agent-Class", "Probe");
        attributes.putValue("Can-Redefine-Classes", "true");
        attributes.putValue("Can-Retransform-Classes", "true");
        attributes.putValue("Can-Set-Native-Method-Prefix", "true");
        moreAttributes.forEach(attributes::putValue);
        Path jar = Path.of("prö be.jar").toAbsolutePath();
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        return jar.toString();
    }
}

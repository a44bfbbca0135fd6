/*
 * @test
 * @summary The class file that a retransformation starts from has its attributes in HotSpot's order
 * @requires vm.compMode != "Xint" & vm.compMode != "Xcomp" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @build Probe
 * @compile -g -parameters RebuiltFile.java
 * @run driver RebuiltFile
 */

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.instrument.ClassFileTransformer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import support.Check;
import support.Child;

public class RebuiltFile {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.METHOD, ElementType.PARAMETER})
    @interface Mark {}

    @Mark
    interface Subject<T> {
        @Mark
        default String describe(@Mark List<T> items) throws Exception {
            return items == null ? "none" : "some " + items.size();
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            Files.write(Path.of("Rebuilt.class"), rebuiltFile());
            return;
        }
        Child.java("-javaagent:" + Probe.writeJar(), "RebuiltFile", "child").run().exits(0);
        StringWriter listing = new StringWriter();
        PrintWriter out = new PrintWriter(listing);
        Check.equal(0, ToolProvider.findFirst("javap").orElseThrow().run(out, out, "-v", "Rebuilt.class"));
        String names = Pattern.compile("(?m)^ *([A-Z]\\w+):").matcher(listing.toString()).results()
                .map(name -> name.group(1)).collect(Collectors.joining(" "));
        Check.equal("Code LineNumberTable StackMapTable LocalVariableTable LocalVariableTypeTable Exceptions "
                + "MethodParameters Signature RuntimeVisibleAnnotations RuntimeVisibleParameterAnnotations "
                + "RuntimeVisibleTypeAnnotations Signature SourceFile RuntimeVisibleAnnotations NestHost "
                + "BootstrapMethods InnerClasses", names);
    }

    private static byte[] rebuiltFile() throws Exception {
        byte[][] seen = new byte[1][];
        Probe.instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain from, byte[] file) {
                if (old != null) {
                    seen[0] = file;
                }
                return null;
            }
        }, true);
        Probe.instrumentation.retransformClasses(Subject.class);
        return seen[0];
    }
}

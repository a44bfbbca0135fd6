/*
 * @test
 * @summary Code that an agent gives to a native method or to Object's constructor takes the place of an intrinsic
 * @comment HotSpot does so in its interpreter, but its compiled code keeps the intrinsic.
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @comment Later releases have no copy of ASM.
 * @requires jdk.version.major <= 21
 * @modules java.base/jdk.internal.org.objectweb.asm
 * @library /lib
 * @build Probe
 * @run driver ReplacedIntrinsics
 */

import java.lang.instrument.ClassFileTransformer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassVisitor;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.MethodVisitor;
import jdk.internal.org.objectweb.asm.Opcodes;
import support.Check;
import support.Child;
import support.ClassBuilder;

public class ReplacedIntrinsics {
    private static final int ROUNDS = 20_000;
    private static volatile Object escaped;

    /** Gives one method other code. */
    record Rewriter(Class<?> target, String method, Consumer<MethodVisitor> code) implements ClassFileTransformer {
        @Override
        public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
            if (old != target) {
                return null;
            }
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            new ClassReader(file).accept(new ClassVisitor(Opcodes.ASM8, writer) {
                @Override
                public MethodVisitor visitMethod(int access, String found, String type, String generic, String[] list) {
                    if (!found.equals(method)) {
                        return super.visitMethod(access, found, type, generic, list);
                    }
                    MethodVisitor body = super.visitMethod(access & ~Opcodes.ACC_NATIVE, found, type, generic, list);
                    code.accept(body);
                    body.visitMaxs(0, 0);
                    return null;
                }
            }, 0);
            return writer.toByteArray();
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            ClassBuilder counter = new ClassBuilder(52, ClassBuilder.PUBLIC, "Counter", ClassBuilder.OBJECT)
                    .field(ClassBuilder.PUBLIC | ClassBuilder.STATIC, "count", "I");
            Files.write(Files.createDirectories(Path.of("boot")).resolve("Counter.class"), counter.bytes());
            Child.java("-javaagent:" + Probe.writeJar(), "-Xbootclasspath/a:boot", "-Xbatch",
                    "--add-exports=java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED", "ReplacedIntrinsics", "child")
                    .run().exits(0).mentions("done");
            return;
        }
        replacesTheClock();
        countsConstructions();
        System.out.println("done");
    }

    private static void replacesTheClock() throws Exception {
        Check.equal(0, countStoppedClocks());
        Rewriter stopper = new Rewriter(System.class, "currentTimeMillis", code -> {
            code.visitInsn(Opcodes.LCONST_1);
            code.visitInsn(Opcodes.LRETURN);
        });
        Probe.instrumentation.addTransformer(stopper, true);
        Probe.instrumentation.retransformClasses(System.class);
        Check.equal(ROUNDS, countStoppedClocks());
    }

    private static void countsConstructions() throws Exception {
        var count = Class.forName("Counter").getField("count");
        construct();
        Probe.instrumentation.addTransformer(new Rewriter(Object.class, "<init>", code -> {
            code.visitFieldInsn(Opcodes.GETSTATIC, "Counter", "count", "I");
            code.visitInsn(Opcodes.ICONST_1);
            code.visitInsn(Opcodes.IADD);
            code.visitFieldInsn(Opcodes.PUTSTATIC, "Counter", "count", "I");
            code.visitInsn(Opcodes.RETURN);
        }), true);
        Probe.instrumentation.retransformClasses(Object.class);
        construct();
        Check.that(count.getInt(null) >= ROUNDS, "each construction is counted");
    }

    private static int countStoppedClocks() {
        int count = 0;
        for (int round = 0; round < ROUNDS; round++) {
            count += isStopped() ? 1 : 0;
        }
        return count;
    }

    private static boolean isStopped() {
        return System.currentTimeMillis() == 1;
    }

    private static void construct() {
        for (int round = 0; round < ROUNDS; round++) {
            constructOne();
        }
    }

    private static void constructOne() {
        escaped = new Object();
    }
}

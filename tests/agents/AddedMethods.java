/*
 * @test
 * @summary Under its option a redefinition adds and deletes private methods, and so can wrap a native one
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @build Probe
 * @run main/othervm/native AddedMethods
 */

import static support.ClassBuilder.OBJECT;
import static support.ClassBuilder.PRIVATE;
import static support.ClassBuilder.PUBLIC;
import static support.ClassBuilder.STATIC;

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import support.Check;
import support.Child;
import support.ClassBuilder;
import support.MemoryLoader;

public class AddedMethods {
    private static final int NATIVE = 0x100;

    public static void main(String[] args) throws Throwable {
        if (args.length == 0) {
            String libraries = "-Djava.library.path=" + System.getProperty("test.nativepath");
            String agent = "-javaagent:" + Probe.writeJar();
            Child.java(libraries, agent, "-XX:+AllowRedefinitionToAddDeleteMethods", "AddedMethods", "child").run()
                    .exits(0).mentions("done");
            return;
        }
        addsAndDeletes();
        wrapsNativeMethod();
        System.out.println("done");
    }

    private static ClassBuilder calling(String helper, int result) {
        return new ClassBuilder(52, PUBLIC, "Subject", OBJECT)
                .method(PUBLIC | STATIC, "call", "()I", "invokestatic Subject." + helper + " ()I, ireturn")
                .method(PRIVATE | STATIC, helper, "()I", "bipush " + result + ", ireturn");
    }

    private static void addsAndDeletes() throws Throwable {
        MemoryLoader loader = new MemoryLoader(calling("first", 1));
        Class<?> subject = loader.loadClass("Subject");
        Check.equal(1, loader.call("Subject", "call"));

        redefine(subject, calling("second", 2));
        Check.equal(2, loader.call("Subject", "call"));
        Check.equal(List.of("call", "second"), methodNames(subject));
        Method added = subject.getDeclaredMethod("second");
        added.setAccessible(true);
        MethodHandle handle = MethodHandles.lookup().unreflect(added);

        redefine(subject, calling("second", 3));
        Check.equal(3, added.invoke(null));
        Check.equal(3, (int) handle.invokeExact());

        redefine(subject, calling("first", 4));
        System.gc();
        Check.equal(4, loader.call("Subject", "call"));
        Check.equal(List.of("call", "first"), methodNames(subject));
        Check.thrown(NoSuchMethodError.class, () -> System.out.println((int) handle.invokeExact()));

        for (int access : new int[] {PUBLIC | STATIC, PRIVATE}) {
            ClassBuilder unfit = calling("first", 5).method(access, "other", "()V", "return");
            Check.thrown(UnsupportedOperationException.class, () -> redefine(subject, unfit));
        }
    }

    private static void wrapsNativeMethod() throws Throwable {
        ClassBuilder plain = new ClassBuilder(52, PUBLIC, "Wrapped", OBJECT)
                .method(PUBLIC | STATIC | NATIVE, "twice", "(I)I", null);
        ClassBuilder wrapped = new ClassBuilder(52, PUBLIC, "Wrapped", OBJECT)
                .method(PUBLIC | STATIC, "twice", "(I)I", "iload_0, invokestatic Wrapped.old_twice (I)I, ineg, ireturn")
                .method(PRIVATE | STATIC | NATIVE, "old_twice", "(I)I", null);
        MemoryLoader loader = new MemoryLoader(plain);
        Class<?> subject = loader.loadClass("Wrapped");
        System.loadLibrary("AddedMethods");
        register(subject);
        Check.equal(6, loader.call("Wrapped", "twice", 3));

        ClassFileTransformer transformer = new ClassFileTransformer() {};
        Probe.instrumentation.addTransformer(transformer);
        Probe.instrumentation.setNativeMethodPrefix(transformer, "old_");
        redefine(subject, wrapped);
        Check.equal(-6, loader.call("Wrapped", "twice", 3));
        redefine(subject, plain);
        Check.equal(6, loader.call("Wrapped", "twice", 3));
    }

    private static native void register(Class<?> subject);

    private static List<String> methodNames(Class<?> subject) {
        return Arrays.stream(subject.getDeclaredMethods()).map(Method::getName).sorted().toList();
    }

    private static void redefine(Class<?> subject, ClassBuilder builder) throws Exception {
        Probe.instrumentation.redefineClasses(new ClassDefinition(subject, builder.bytes()));
    }
}

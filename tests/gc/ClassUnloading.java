/*
 * @test
 * @summary Classes go with their loader, or alone if hidden; not while in use; and code that knew them stays right
 * @library /lib
 * @run main/othervm -Xmx64m ClassUnloading
 */

import static support.ClassBuilder.*;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.util.function.IntUnaryOperator;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class ClassUnloading {
    private static Reference<Class<?>> watched;
    private static Object holder;

    interface Use {
        Object of(Class<?> type) throws Throwable;
    }

    public static void main(String[] args) throws Throwable {
        keptBy(type -> type);
        keptBy(Class::getClassLoader);
        keptBy(type -> type.getConstructor().newInstance());
        keptBy(type -> Array.newInstance(type, 0, 0));
        keptBy(type -> MethodHandles.publicLookup().findStatic(type, "collect", MethodType.methodType(void.class)));
        keptByItsFrame();
        hidden();
        compiledCode();
        staticsAreFreed();
    }

    /** Its instances add {@code step} to a number. Each class has a megabyte in a static field. */
    private static ClassBuilder adder(int step) {
        return new ClassBuilder(61, PUBLIC | SUPER, "Adder", OBJECT, "java/util/function/IntUnaryOperator")
                .constructor(OBJECT)
                .field(STATIC, "ballast", "[B")
                .method(STATIC, "<clinit>", "()V", "ldc 1000000, newarray 8, putstatic Adder.ballast [B, return")
                .method(PUBLIC, "applyAsInt", "(I)I", "iload_1, ldc " + step + ", iadd, ireturn")
                .method(PUBLIC | STATIC, "collect", "()V", "invokestatic ClassUnloading.expectLoaded ()V, return");
    }

    private static Class<?> load(int step) throws ClassNotFoundException {
        return watch(Class.forName("Adder", true, new MemoryLoader(adder(step))));
    }

    private static Class<?> watch(Class<?> type) {
        watched = new WeakReference<>(type);
        return type;
    }

    public static void expectLoaded() {
        System.gc();
        Check.that(!watched.refersTo(null), "the class is still loaded");
    }

    /** A compilation that is under way may hold the class for a while. */
    private static void expectUnloaded() throws InterruptedException {
        System.gc();
        for (int pause = 1; pause < 10_000 && !watched.refersTo(null); pause *= 2) {
            Thread.sleep(pause);
            System.gc();
        }
        Check.that(watched.refersTo(null), "the class is unloaded");
    }

    private static void keptBy(Use use) throws Throwable {
        holder = use.of(load(0));
        expectLoaded();
        holder = null;
        expectUnloaded();
    }

    private static void keptByItsFrame() throws Throwable {
        collector().invokeExact();
        expectUnloaded();
    }

    private static MethodHandle collector() throws ReflectiveOperationException {
        return MethodHandles.lookup().unreflect(load(0).getMethod("collect"));
    }

    private static void hidden() throws Exception {
        watch(MethodHandles.lookup().defineHiddenClass(adder(0).bytes(), true).lookupClass());
        expectUnloaded();
        watch(MethodHandles.lookup().defineHiddenClass(adder(0).bytes(), true, ClassOption.STRONG).lookupClass());
        expectLoaded();
    }

    private static int repeat(IntUnaryOperator operator) {
        int value = 0;
        for (int i = 0; i < 100_000; i++) {
            value = operator.applyAsInt(value);
        }
        return value;
    }

    /** One hot call site sees a series of classes, each of which may take the place in memory of the last. */
    private static void compiledCode() throws Exception {
        for (int step = 1; step <= 8; step++) {
            Check.equal(100_000 * step, repeat((IntUnaryOperator) load(step).getConstructor().newInstance()));
            expectUnloaded();
        }
    }

    private static void staticsAreFreed() throws Exception {
        long before = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        for (int i = 0; i < 150; i++) {
            load(i);
        }
        expectUnloaded();
        Check.that(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() >= before + 100, "it is counted");
    }
}

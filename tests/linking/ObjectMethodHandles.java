/*
 * @test
 * @summary Method handles for the methods of Object that an interface declares again, with code or without
 * @library /lib
 * @run main/othervm ObjectMethodHandles
 */

import static java.lang.invoke.MethodType.methodType;
import static support.ClassBuilder.*;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class ObjectMethodHandles {
    static final Lookup LOOKUP = MethodHandles.lookup();

    public static void main(String[] args) throws Throwable {
        defaults();
        abstractAgain();
    }

    /** Class files allow these, though javac does not. Those of a class always win, even if it is Object. */
    static void defaults() throws Throwable {
        ClassBuilder face = new ClassBuilder(61, PUBLIC | INTERFACE | ABSTRACT, "Face", OBJECT)
            .method(PUBLIC, "toString", "()Ljava/lang/String;", "ldc 'default, areturn")
            .method(PUBLIC, "hashCode", "()I", "iconst_0, ireturn");
        ClassBuilder plain = new ClassBuilder(61, PUBLIC | SUPER, "Plain", OBJECT, "Face")
            .constructor(OBJECT)
            .method(PUBLIC, "toString", "()Ljava/lang/String;", "ldc 'own, areturn");
        MemoryLoader loader = new MemoryLoader(face, plain);
        Class<?> type = loader.loadClass("Face");
        Object instance = loader.loadClass("Plain").getConstructor().newInstance();

        Check.equal("own", LOOKUP.findVirtual(type, "toString", methodType(String.class)).invoke(instance));
        Check.equal("own", LOOKUP.unreflect(type.getMethod("toString")).invoke(instance));
        Check.equal("own", type.getMethod("toString").invoke(instance));
        MethodHandle hash = LOOKUP.findVirtual(type, "hashCode", methodType(int.class));
        Check.equal(System.identityHashCode(instance), (int) hash.invoke(instance));
    }

    static void abstractAgain() throws Throwable {
        MethodHandle found = LOOKUP.findVirtual(CharSequence.class, "toString", methodType(String.class));
        Check.equal(methodType(String.class, CharSequence.class), found.type());
        Check.equal(Object.class, LOOKUP.revealDirect(found).getDeclaringClass());
        Check.equal("built", found.invoke(new StringBuilder("built")));

        MethodHandle unreflected = LOOKUP.unreflect(CharSequence.class.getMethod("toString"));
        Check.equal(methodType(String.class, Object.class), unreflected.type());
        Check.equal("text", unreflected.invoke("text"));
    }
}

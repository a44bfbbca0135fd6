/*
 * @test
 * @summary A class that is refused takes no room in a loader that lives on
 * @comment HotSpot throws the same errors, but frees only some of the classes.
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run main/othervm -XX:MaxMetaspaceSize=16m RefusedDefinitions
 */

import static support.ClassBuilder.OBJECT;
import static support.ClassBuilder.PUBLIC;
import static support.ClassBuilder.STATIC;

import java.lang.invoke.MethodHandles;
import support.Bytes;
import support.Check;
import support.ClassBuilder;

public class RefusedDefinitions {
    sealed interface Closed permits Only {}

    record Only() implements Closed {}

    static class Loader extends ClassLoader {
        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length);
        }
    }

    /** With a class of 60 kB, each kind of refusal would pass the limit by itself. */
    private static final int COUNT = 300;

    public static void main(String[] args) throws Exception {
        Loader loader = new Loader();
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        byte[] twice = large("Twice", OBJECT).bytes();
        byte[] intruder = large("Intruder", "java/util/ImmutableCollections").bytes();
        byte[] unpermitted = large("Unpermitted", OBJECT, "RefusedDefinitions$Closed").bytes();
        byte[] overrider = large("Overrider", OBJECT).method(PUBLIC, "notify", "()V", "return").bytes();
        Class<?> first = loader.define(twice);
        lookup.defineClass(twice);
        for (int serial = 0; serial < COUNT; serial++) {
            Check.thrown(LinkageError.class, () -> loader.define(twice));
            Check.thrown(LinkageError.class, () -> lookup.defineClass(twice));
            Check.thrown(IllegalAccessError.class, () -> loader.define(intruder));
            Check.thrown(IncompatibleClassChangeError.class, () -> loader.define(overrider));
            Check.thrown(IncompatibleClassChangeError.class, () -> lookup.defineClass(unpermitted));
            Check.thrown(IllegalAccessError.class, () -> lookup.defineHiddenClass(intruder, false));
            if (serial % 50 == 0) {
                Class<?> between = loader.define(large("Between" + serial, OBJECT).bytes());
                Check.equal(7, between.getMethod("seven").invoke(null));
            }
        }
        Check.equal(7, first.getMethod("seven").invoke(null));
    }

    private static ClassBuilder large(String name, String superName, String... interfaces) {
        ClassBuilder builder = new ClassBuilder(52, PUBLIC, name, superName, interfaces);
        Bytes filler = new Bytes();
        filler.writeBytes(new byte[60_000]);
        builder.attribute(builder.attributes, "RuntimeVisibleAnnotations", filler);
        return builder.method(PUBLIC | STATIC, "seven", "()I", "bipush 7, ireturn");
    }
}

/*
 * @test
 * @summary C finds and defines classes in the right loader, finds members, and converts them for reflection
 * @library /lib
 * @run main/othervm/native Lookups
 */

import static support.ClassBuilder.*;

import java.lang.reflect.Member;
import java.util.List;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class Lookups {
    static boolean isLazyInitialized;

    long field;

    static class Lazy {
        static {
            isLazyInitialized = true;
        }
    }

    static native Class<?> find(String name);

    static native Class<?> define(String name, ClassLoader loader, byte[] bytes);

    static native void relate();

    static native Module moduleOf(Class<?> type);

    static native Member member(Class<?> type, String name, String descriptor, boolean isStatic);

    static native void checkReflected(Member method, Member field);

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("Lookups");
        classes();
        members();
        libraryOfAnotherLoader();
    }

    private static void classes() {
        Check.equal(String[][].class, find("[[Ljava/lang/String;"));
        Check.equal(String.class, find("Ljava/lang/String;"));
        Check.equal(Lazy.class, find("Lookups$Lazy"));
        Check.that(isLazyInitialized, "FindClass initialises");
        for (String name : List.of("no/Such", "java.lang.String", "I", "[", "")) {
            Check.thrown(NoClassDefFoundError.class, () -> find(name));
        }

        MemoryLoader loader = new MemoryLoader();
        byte[] bytes = new ClassBuilder(61, PUBLIC, "p/Made", OBJECT).bytes();
        Check.thrown(NoClassDefFoundError.class, () -> define("p/Other", loader, bytes));
        Check.thrown(ClassFormatError.class, () -> define("p/Made", loader, new byte[3]));
        Class<?> made = define("p/Made", loader, bytes);
        Check.equal(loader, made.getClassLoader());
        Check.thrown(LinkageError.class, () -> define("p/Made", loader, bytes));

        relate();
        Check.equal(loader.getUnnamedModule(), moduleOf(made));
        Check.equal(Object.class.getModule(), moduleOf(int[].class));
    }

    private static void members() throws ReflectiveOperationException {
        Check.equal(Object.class.getMethod("hashCode"), member(Lookups.class, "hashCode", "()I", false));
        Check.equal(Lookups.class.getConstructor(), member(Lookups.class, "<init>", "()V", false));
        Check.equal(Integer.class.getField("SIZE"), member(Integer.class, "SIZE", "I", true));
        checkReflected(Lookups.class.getDeclaredMethod("relate"), Lookups.class.getDeclaredField("field"));

        missing(NoSuchMethodError.class, "static LLookups;.hashCode()I", "hashCode", "()I", true);
        missing(NoSuchMethodError.class, "LLookups;.relate()V", "relate", "()V", false);
        String unheardOf = "symbol".toUpperCase().repeat(2);
        missing(NoSuchMethodError.class, unheardOf, unheardOf, "()V", false);
        missing(NoSuchFieldError.class, "Lookups.field I", "field", "I", false);
        missing(NoSuchFieldError.class, "field", "field", "J", true);
        Check.thrown(NoSuchMethodError.class, () -> member(Integer.class, "<init>", "()V", false));
    }

    private static void missing(Class<? extends Error> error, String text, String name, String type, boolean shared) {
        Check.equal(text, Check.thrown(error, () -> member(Lookups.class, name, type, shared)).getMessage());
    }

    /** The library's JNI_OnLoad and its native method each find a class that only that loader has. */
    private static void libraryOfAnotherLoader() throws Throwable {
        int nativeFlag = 0x100;
        MemoryLoader loader = new MemoryLoader(
                new ClassBuilder(61, PUBLIC, "Sibling", OBJECT),
                new ClassBuilder(61, PUBLIC, "Plugin", OBJECT)
                        .method(STATIC, "<clinit>", "()V",
                                "ldc 'Plugin, invokestatic java/lang/System.loadLibrary (Ljava/lang/String;)V, return")
                        .method(PUBLIC | STATIC | nativeFlag, "sibling", "()Ljava/lang/Class;", null));
        Check.equal(loader.loadClass("Sibling"), loader.call("Plugin", "sibling"));
        Check.thrown(NoClassDefFoundError.class, () -> find("Sibling"));
        Check.thrown(UnsatisfiedLinkError.class, () -> System.loadLibrary("Plugin"));
    }
}

/*
 * @test
 * @summary A name that is in use outlives the classes and the failed lookups that shared it
 * @library /lib
 * @run main/othervm NamesInUse
 */

import static support.ClassBuilder.OBJECT;
import static support.ClassBuilder.PUBLIC;
import static support.ClassBuilder.STATIC;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class NamesInUse {
    private static final String PADDING = "x".repeat(30_000);

    public static void main(String[] args) throws Throwable {
        List<Class<?>> kept = new ArrayList<>();
        for (int serial = 0; serial < 10; serial++) {
            define(serial);
            kept.add(Array.newInstance(define(serial), 0).getClass());
        }
        System.gc();
        Thread other = new Thread(() -> missClasses("other"));
        other.start();
        missClasses("main");
        other.join();
        for (int serial = 0; serial < kept.size(); serial++) {
            Class<?> element = kept.get(serial).getComponentType();
            Check.equal("[Lpack" + serial + ".Kept;", kept.get(serial).getName());
            Check.equal(element, Class.forName("pack" + serial + ".Kept", false, element.getClassLoader()));
            Check.equal("text" + serial, element.getMethod("method" + serial).invoke(null));
        }
    }

    private static Class<?> define(int serial) throws Exception {
        ClassBuilder builder = new ClassBuilder(52, PUBLIC, "pack" + serial + "/Kept", OBJECT);
        builder.method(PUBLIC | STATIC, "method" + serial, "()Ljava/lang/String;", "ldc 'text" + serial + ", areturn");
        return new MemoryLoader(builder).loadClass("pack" + serial + ".Kept");
    }

    /** Enough to have unused names freed, while the loader is being asked for one. */
    private static void missClasses(String prefix) {
        ClassLoader loader = new ClassLoader(null) {
            @Override
            public Class<?> loadClass(String name) {
                Check.thrown(ClassNotFoundException.class, () -> Class.forName(name + PADDING, false, null));
                return null;
            }
        };
        for (int serial = 0; serial < 40; serial++) {
            String name = prefix + serial;
            Throwable missing = Check.thrown(ClassNotFoundException.class, () -> Class.forName(name, false, loader));
            Check.equal(name, missing.getMessage());
        }
    }
}

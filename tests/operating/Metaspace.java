/*
 * @test
 * @summary At MaxMetaspaceSize dead classes are unloaded, live ones give an OutOfMemoryError, and the program goes on
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm -XX:MaxMetaspaceSize=16m Metaspace
 */

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class Metaspace {
    private static final int LIMIT = 16 << 20;
    private static final int METHOD_SIZE = 60_000;
    /** Twice as many as fit. */
    private static final int COUNT = 2 * LIMIT / METHOD_SIZE;

    private static byte[] file;

    private static Class<?> define() throws ClassNotFoundException {
        MemoryLoader loader = new MemoryLoader();
        loader.files.put("Large", file);
        return loader.findClass("Large");
    }

    public static void main(String[] args) throws Exception {
        MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(each -> each.getName().equals("Metaspace")).findAny().orElseThrow();
        Check.equal(LIMIT, pool.getUsage().getMax());
        file = new ClassBuilder(61, 0, "Large", ClassBuilder.OBJECT)
                .method(ClassBuilder.STATIC, "large", "()V", "nop, ".repeat(METHOD_SIZE) + "return").bytes();

        List<Object> kept = new ArrayList<>();
        try {
            while (kept.size() < COUNT) {
                kept.add(define());
            }
            throw new AssertionError("the limit was passed");
        } catch (OutOfMemoryError e) {
            int defined = kept.size();
            kept.clear();
            Check.equal("Metaspace", e.getMessage());
            Check.that(defined > COUNT / 8, "most of the room was used");
        }
        for (int i = 0; i < COUNT; i++) {
            kept.add(new SoftReference<>(define()));
        }
        for (int i = 0; i < COUNT; i++) {
            define();
        }
        Check.that(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > 2 * COUNT, "they are unloaded");
    }
}

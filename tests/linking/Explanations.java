/*
 * @test
 * @summary Linkage errors say why a nest was not joined and what was selected, and a kept one has no cause
 * @library /lib
 * @run main Explanations
 */

import static support.ClassBuilder.*;

import java.io.InputStream;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class Explanations {
    public static class Caller implements Runnable {
        @Override
        public void run() {
            Secretive.secret();
        }
    }

    public static class Secretive {
        private static void secret() {}
    }

    /** Has the two members of this nest, and a host that is the given one or is missing. */
    static Runnable callerWith(ClassBuilder... host) throws Exception {
        MemoryLoader loader = new MemoryLoader(host) {
            @Override
            public Class<?> loadClass(String name) throws ClassNotFoundException {
                return name.startsWith("java.") ? super.loadClass(name) : findClass(name);
            }
        };
        for (Class<?> member : new Class<?>[] {Caller.class, Secretive.class}) {
            try (InputStream file = member.getResourceAsStream(member.getName() + ".class")) {
                loader.files.put(member.getName(), file.readAllBytes());
            }
        }
        return (Runnable) loader.loadClass(Caller.class.getName()).getConstructor().newInstance();
    }

    static void nests() throws Exception {
        Runnable unlisted = callerWith(new ClassBuilder(61, PUBLIC | SUPER, "Explanations", OBJECT));
        String message = Check.thrown(IllegalAccessError.class, unlisted::run).getMessage();
        Check.contains("current type is not listed as a nest member", message);

        message = Check.thrown(IllegalAccessError.class, callerWith()::run).getMessage();
        Check.contains("with host Explanations failed: java.lang.NoClassDefFoundError: Explanations", message);
    }

    static void selection() {
        MemoryLoader loader = new MemoryLoader(
            new ClassBuilder(61, PUBLIC | SUPER, "Top", OBJECT)
                .constructor(OBJECT)
                .method(PUBLIC, "go", "()V", "return"),
            new ClassBuilder(61, PUBLIC | SUPER | ABSTRACT, "Middle", "Top")
                .constructor("Top")
                .method(PUBLIC | ABSTRACT, "go", "()V", null),
            new ClassBuilder(61, PUBLIC | SUPER, "Bottom", "Middle")
                .constructor("Middle")
                .method(PUBLIC | STATIC, "run", "()V",
                    "new Bottom, dup, invokespecial Bottom.<init> ()V, invokevirtual Top.go ()V, return"));
        String message = Check.thrown(AbstractMethodError.class, () -> loader.call("Bottom", "run")).getMessage();
        Check.contains("Selected method is 'abstract void Middle.go()'.", message);
    }

    static void keptFailure() {
        MemoryLoader loader = new MemoryLoader(new ClassBuilder(61, PUBLIC | SUPER, "User", OBJECT)
            .method(PUBLIC | STATIC, "run", "()V", "new Bad, pop, return"));
        loader.files.put("Bad", new byte[16]);
        for (int attempt = 0; attempt < 2; attempt++) {
            Check.equal(null, Check.thrown(ClassFormatError.class, () -> loader.call("User", "run")).getCause());
        }
    }

    public static void main(String[] args) throws Exception {
        nests();
        selection();
        keptFailure();
    }
}

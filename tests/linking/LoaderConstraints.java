/*
 * @test
 * @summary Two loaders cannot pass off different classes of one name to each other through a member or an override
 * @library /lib
 * @run main LoaderConstraints
 */

import static support.ClassBuilder.*;

import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class LoaderConstraints {
    /** Defines its own classes, and asks the other loader for the rest. */
    static class ChildFirst extends MemoryLoader {
        private final ClassLoader other;

        ChildFirst(ClassLoader other, ClassBuilder... classes) {
            super(classes);
            this.other = other;
        }

        @Override
        public Class<?> findClass(String name) throws ClassNotFoundException {
            return files.containsKey(name) ? super.findClass(name) : other.loadClass(name);
        }
    }

    public static void main(String[] args) throws Throwable {
        for (String use : new String[] {"invokestatic Provider.make ()LToken;", "getstatic Provider.shared LToken;"}) {
            agree(user(use));
            disagreeBeforeLinking(user(use));
            disagreeAfterLinking(user(use));
        }
        override();
    }

    private static ClassBuilder cls(String name, String parent) {
        return new ClassBuilder(61, PUBLIC | SUPER, name, parent).constructor(parent);
    }

    private static ClassBuilder token() {
        return cls("Token", OBJECT);
    }

    private static MemoryLoader provider() {
        return new MemoryLoader(token(), cls("Provider", OBJECT)
                .field(PUBLIC | STATIC, "shared", "LToken;")
                .method(PUBLIC | STATIC, "make", "()LToken;", "aconst_null, areturn")
                .method(PUBLIC, "take", "(LToken;)V", "return"));
    }

    private static ClassBuilder user(String use) {
        return cls("User", OBJECT).method(PUBLIC | STATIC, "run", "()I", use + ", pop, iconst_1, ireturn");
    }

    private static void violated(Check.Action action) {
        Check.contains("loader constraint violation", Check.thrown(LinkageError.class, action).getMessage());
    }

    private static void agree(ClassBuilder user) throws Throwable {
        MemoryLoader provider = provider();
        MemoryLoader loader = new ChildFirst(provider, user);
        Check.equal(1, loader.call("User", "run"));
        Check.equal(Class.forName("Token", false, provider), Class.forName("Token", false, loader));
    }

    private static void disagreeBeforeLinking(ClassBuilder user) throws Throwable {
        MemoryLoader provider = provider();
        MemoryLoader loader = new ChildFirst(provider, user, token());
        Check.that(provider.loadClass("Token") != loader.loadClass("Token"), "each loader has its own");
        violated(() -> loader.call("User", "run"));
    }

    private static void disagreeAfterLinking(ClassBuilder user) throws Throwable {
        MemoryLoader provider = provider();
        MemoryLoader loader = new ChildFirst(provider, user, token());
        Check.equal(1, loader.call("User", "run"));
        System.gc();
        provider.loadClass("Token");
        violated(() -> loader.loadClass("Token"));
    }

    private static void override() throws Throwable {
        MemoryLoader provider = provider();
        ClassBuilder heir = cls("Heir", "Provider").method(PUBLIC, "take", "(LToken;)V", "return");
        MemoryLoader loader = new ChildFirst(provider, heir, token());
        provider.loadClass("Token");
        loader.loadClass("Token");
        String message = Check.thrown(LinkageError.class, () -> Class.forName("Heir", true, loader)).getMessage();
        Check.contains("violation for class Heir: when selecting overriding method 'void Heir.take(Token)'", message);
        Check.contains(", parent loader ", message);
    }
}

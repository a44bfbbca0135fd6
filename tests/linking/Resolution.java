/*
 * @test
 * @summary Classes that changed since their users were compiled: each resolution and access error, raised lazily
 *     and raised again
 * @library /lib
 * @build Resolution
 * @run driver support.Transcript Resolution
 */

import static support.ClassBuilder.*;
import static support.Transcript.report;

import java.util.ArrayList;
import java.util.List;
import support.ClassBuilder;
import support.MemoryLoader;

public class Resolution {
    static ClassBuilder cls(String name, String parent, String... interfaces) {
        return new ClassBuilder(55, PUBLIC | SUPER, name, parent, interfaces);
    }

    static final String NEW_LIB = "new a/Lib, dup, invokespecial a/Lib.<init> ()V, ";

    static ClassBuilder[] library() {
        return new ClassBuilder[] {
                cls("a/Lib", OBJECT)
                        .constructor(OBJECT)
                        .method(PRIVATE, "<init>", "(I)V", "aload_0, invokespecial java/lang/Object.<init> ()V, return")
                        .field(PUBLIC, "inst", "I")
                        .field(PUBLIC | STATIC, "stat", "I", "6")
                        .field(PUBLIC | STATIC | FINAL, "fixed", "I", "7")
                        .field(PRIVATE | STATIC, "hidden", "I", "8")
                        .method(PUBLIC, "virt", "()I", "iconst_1, ireturn")
                        .method(PUBLIC | STATIC, "func", "()I", "iconst_2, ireturn")
                        .method(STATIC, "pkg", "()I", "iconst_3, ireturn")
                        .method(PROTECTED | STATIC, "prot", "()I", "iconst_4, ireturn")
                        .method(PUBLIC | FINAL, "last", "()V", "return")
                        .method(PUBLIC | STATIC | 0x100, "unbound", "()I", null)
                        .method(0, "local", "()I", "iconst_1, ireturn")
                        .method(PUBLIC, "callLocal", "()I", "aload_0, invokevirtual a/Lib.local ()I, ireturn")
                        .classes("NestMembers", "a/Member"),
                new ClassBuilder(55, SUPER, "a/Secret", OBJECT),
                new ClassBuilder(55, PUBLIC | SUPER | FINAL, "a/Final", OBJECT),
                new ClassBuilder(55, PUBLIC | SUPER | ABSTRACT, "a/Abstract", OBJECT)
                        .constructor(OBJECT)
                        .method(PUBLIC | ABSTRACT, "todo", "()I", null),
                new ClassBuilder(55, PUBLIC | INTERFACE | ABSTRACT, "a/Face", OBJECT)
                        .method(PUBLIC | ABSTRACT, "virt", "()I", null)
                        .field(PUBLIC | STATIC | FINAL, "stat", "I", "60"),
                new ClassBuilder(61, PUBLIC | SUPER, "a/Sealed", OBJECT).classes("PermittedSubclasses", "a/Lib"),
                cls("a/Lazy", "a/Abstract").constructor("a/Abstract"),
                cls("a/Both", "a/Lib", "a/Face").constructor("a/Lib"),
                cls("b/Far", "a/Lib").constructor("a/Lib").method(PUBLIC, "local", "()I", "iconst_2, ireturn"),
                cls("a/Near", "b/Far").constructor("b/Far").method(0, "local", "()I", "iconst_3, ireturn"),
        };
    }

    /** Runs the code twice in a class of that name; a branch around it shows that nothing fails early. */
    static void use(String label, ClassBuilder user, String code) {
        user.method(PUBLIC | STATIC, "run", "(Z)I",
                "iload_0, ifne Go, iconst_m1, ireturn, Go: frame int /, " + code + ", ireturn");
        MemoryLoader loader = new MemoryLoader(library());
        loader.files.put(user.name.replace('/', '.'), user.bytes());
        List<Object> results = new ArrayList<>();
        for (boolean go : new boolean[] {false, true, true}) {
            try {
                results.add(loader.call(user.name.replace('/', '.'), "run", go));
            } catch (Throwable t) {
                results.add(t.getClass().getSimpleName());
            }
        }
        System.out.println(label + ": " + results);
    }

    static void use(String label, String code) {
        use(label, cls("b/User", OBJECT), code);
    }

    static void load(String label, ClassBuilder... classes) {
        MemoryLoader loader = new MemoryLoader(library());
        for (ClassBuilder c : classes) {
            loader.files.put(c.name.replace('/', '.'), c.bytes());
        }
        report(label, () -> Class.forName(classes[0].name.replace('/', '.'), true, loader));
    }

    public static void main(String[] args) {
        use("all present", NEW_LIB + "invokevirtual a/Lib.virt ()I, invokestatic a/Lib.func ()I, iadd");
        use("missing class", "invokestatic a/Gone.f ()I");
        use("missing array element class", "iconst_0, anewarray [La/Gone;, arraylength");
        use("null needs no class", "aconst_null, checkcast a/Gone, instanceof a/Gone");
        use("missing method", "iconst_0, invokestatic a/Lib.func (I)I");
        use("missing field", "getstatic a/Lib.stat S");
        use("resolution before the null check", "aconst_null, getfield a/Lib.gone I");
        use("constructors are not inherited", "new a/Final, invokespecial a/Final.<init> ()V, iconst_0");
        use("field became static", NEW_LIB + "getfield a/Lib.stat I");
        use("field became instance", "getstatic a/Lib.inst I");
        use("method became static", NEW_LIB + "invokevirtual a/Lib.func ()I");
        use("method became instance", "invokestatic a/Lib.virt ()I");
        use("class became interface", "aconst_null, invokevirtual a/Face.virt ()I");
        use("interface became class", NEW_LIB + "invokeinterface a/Lib.virt ()I 1");
        use("interface not implemented", NEW_LIB + "invokeinterface a/Face.virt ()I 1");
        use("interface field before superclass field", "getstatic a/Both.stat I");
        use("new abstract", "new a/Abstract, pop, iconst_0");
        use("new interface", "new a/Face, pop, iconst_0");
        use("no implementation", "new a/Lazy, dup, invokespecial a/Lazy.<init> ()V, invokevirtual a/Abstract.todo ()I");
        use("no native code", "invokestatic a/Lib.unbound ()I");
        use("private field", "getstatic a/Lib.hidden I");
        use("private constructor", "new a/Lib, iconst_0, invokespecial a/Lib.<init> (I)V, iconst_0");
        use("write to a final", "getstatic a/Lib.fixed I, putstatic a/Lib.fixed I, iconst_0");
        use("write to own final outside the initialiser", cls("b/User", OBJECT).field(STATIC | FINAL, "f", "I"),
                "iconst_1, putstatic b/User.f I, iconst_0");
        use("package class", "ldc @[La/Secret;, pop, iconst_0");
        use("package method from outside", "invokestatic a/Lib.pkg ()I");
        use("package method from inside", cls("a/User", OBJECT), "invokestatic a/Lib.pkg ()I");
        use("protected from a stranger", "invokestatic a/Lib.prot ()I");
        use("protected from a subclass", cls("b/User", "a/Lib"), "invokestatic a/Lib.prot ()I");
        use("nestmate", cls("a/Member", OBJECT).classes("NestHost", "a/Lib"), "getstatic a/Lib.hidden I");
        use("unlisted nestmate", cls("a/User", OBJECT).classes("NestHost", "a/Lib"), "getstatic a/Lib.hidden I");
        use("package not exported", "invokestatic jdk/internal/misc/VM.initLevel ()I");
        use("no override from another package",
                "new b/Far, dup, invokespecial b/Far.<init> ()V, invokevirtual a/Lib.callLocal ()I");
        use("override back in the package",
                "new a/Near, dup, invokespecial a/Near.<init> ()V, invokevirtual a/Lib.callLocal ()I");
        load("missing superclass", cls("b/X", "a/Gone"));
        load("final superclass", cls("b/X", "a/Final"));
        load("interface as superclass", cls("b/X", "a/Face"));
        load("class as interface", cls("b/X", OBJECT, "a/Lib"));
        load("inaccessible superclass", cls("b/X", "a/Secret"));
        load("not permitted", cls("a/X", "a/Sealed"));
        load("overrides final", cls("b/X", "a/Lib").method(PUBLIC, "last", "()V", "return"));
        load("circular", cls("b/X", "b/Y"), cls("b/Y", "b/X"));
        load("reserved package", cls("java/lang/Mine", OBJECT));
        report("wrong name", () -> {
            MemoryLoader l = new MemoryLoader();
            l.files.put("Asked", cls("Given", OBJECT).bytes());
            return l.loadClass("Asked");
        });
        report("defined twice", () -> {
            MemoryLoader l = new MemoryLoader(cls("X", OBJECT));
            l.findClass("X");
            return l.findClass("X");
        });
        report("a failed reference stays failed", () -> {
            MemoryLoader l = new MemoryLoader(
                    cls("X", OBJECT).method(PUBLIC | STATIC, "run", "()Ljava/lang/Object;", "ldc @Later, areturn"));
            try {
                return l.call("X", "run");
            } catch (NoClassDefFoundError e) {
                System.out.println("first failure: " + e.getMessage() + ", " + e.getCause());
            }
            l.files.put("Later", cls("Later", OBJECT).bytes());
            System.out.println("now loadable: " + l.loadClass("Later"));
            return l.call("X", "run");
        });
    }
}

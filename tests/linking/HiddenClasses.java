/*
 * @test
 * @summary A hidden class has no usable name, can carry data and join a nest, and stays out of stack traces
 * @library /lib
 * @run main HiddenClasses
 */

import static support.ClassBuilder.*;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import support.Check;
import support.ClassBuilder;

public class HiddenClasses {
    private static final Lookup LOOKUP = MethodHandles.lookup();

    static int initializations;

    private static Object secret() {
        return new Throwable().getStackTrace()[1].getMethodName();
    }

    private static byte[] template() {
        return new ClassBuilder(61, PUBLIC | SUPER, "Template", OBJECT)
                .constructor(OBJECT)
                .field(PUBLIC | FINAL, "fixed", "I")
                .method(STATIC, "<clinit>", "()V", "getstatic HiddenClasses.initializations I, iconst_1, iadd, "
                        + "putstatic HiddenClasses.initializations I, return")
                .method(PUBLIC | STATIC, "self", "()Ljava/lang/Object;", "ldc @Template, areturn")
                .method(PUBLIC | STATIC, "peek", "()Ljava/lang/Object;",
                        "invokestatic HiddenClasses.secret ()Ljava/lang/Object;, areturn")
                .bytes();
    }

    private static Object call(Lookup hidden, String name) throws Throwable {
        return hidden.findStatic(hidden.lookupClass(), name, MethodType.methodType(Object.class)).invoke();
    }

    /** In a descriptor, the name that its file gives a hidden class means some other class. */
    private static void ownNameInDescriptor() {
        byte[] file = new ClassBuilder(61, PUBLIC | SUPER, "Vain", OBJECT)
                .method(PUBLIC, "self", "()LVain;", "aload_0, areturn")
                .bytes();
        Error error = Check.thrown(NoClassDefFoundError.class, () -> LOOKUP.defineHiddenClass(file, false));
        Check.equal("Vain", error.getMessage());
    }

    public static void main(String[] args) throws Throwable {
        ownNameInDescriptor();
        Lookup stranger = LOOKUP.defineHiddenClass(template(), false);
        Check.equal(0, initializations);
        Lookup member = LOOKUP.defineHiddenClassWithClassData(template(), "data", true, ClassOption.NESTMATE);
        Check.equal(1, initializations);

        Class<?> hidden = stranger.lookupClass();
        Check.that(hidden.isHidden() && !hidden.arrayType().isHidden(), "only the class itself is hidden");
        Check.that(hidden.getName().startsWith("Template/0x"), "the name has a suffix");
        Check.equal("[L" + hidden.getName() + ";", hidden.arrayType().getName());
        Check.that(hidden != member.lookupClass(), "each definition is a new class");
        Check.thrown(ClassNotFoundException.class, () -> Class.forName(hidden.getName()));
        Check.thrown(ClassNotFoundException.class, () -> Class.forName("Template"));
        Check.equal(hidden, call(stranger, "self"));

        Check.equal("data", MethodHandles.classData(member, "_", String.class));
        Check.equal(null, MethodHandles.classData(stranger, "_", String.class));

        Check.equal(HiddenClasses.class, member.lookupClass().getNestHost());
        Check.equal(1, HiddenClasses.class.getNestMembers().length);
        Check.equal("call", call(member, "peek"));
        Check.equal(hidden, hidden.getNestHost());
        Check.thrown(IllegalAccessError.class, () -> call(stranger, "peek"));

        Field fixed = hidden.getField("fixed");
        fixed.setAccessible(true);
        Check.thrown(IllegalAccessException.class, () -> fixed.setInt(hidden.getConstructor().newInstance(), 1));
    }
}

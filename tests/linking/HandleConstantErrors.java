/*
 * @test
 * @summary A method handle constant that cannot be resolved throws the error that an instruction would
 * @library /lib
 * @run main/othervm HandleConstantErrors
 */

import static support.ClassBuilder.*;

import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class HandleConstantErrors {
    public static void main(String[] args) {
        expect("&6:Needy.run:()V", NoClassDefFoundError.class, "Absent");
        expect("&2:Needy.count:I", NoClassDefFoundError.class, "Absent");
        expect("&6:Broken.run:()V", VerifyError.class, "Operand stack underflow");
        expect("&6:Target.act:()V", IncompatibleClassChangeError.class, "Expected static method 'void Target.act()'");
        expect("&5:Target.run:()V", IncompatibleClassChangeError.class, "Expecting non-static method");
        expect("&5:Target.lost:()V", NoSuchMethodError.class, "'void Target.lost()'");
        expect("&8:Target.<init>:(I)V", NoSuchMethodError.class, "Target");
        expect("&1:Target.lost:I", NoSuchFieldError.class, "lost");
        expect("&6:Target.hidden:()V", IllegalAccessError.class, "class Caller tried to access private method");
        expect("&1:Target.secret:I", IllegalAccessError.class, "member is private: Target.secret");

        // The member is resolved before its type.
        expect("&5:Target.lost:(LAbsent;)V", NoSuchMethodError.class, "'void Target.lost(Absent)'");
        expect("&5:Target.take:(LAbsent;)V", NoClassDefFoundError.class, "Absent");
    }

    static void expect(String constant, Class<? extends LinkageError> error, String message) {
        ClassBuilder target = type("Target")
            .field(PRIVATE, "secret", "I")
            .method(PUBLIC | STATIC, "run", "()V", "return")
            .method(PRIVATE | STATIC, "hidden", "()V", "return")
            .method(PUBLIC, "act", "()V", "return")
            .method(PUBLIC, "take", "(LAbsent;)V", "return");
        ClassBuilder needy = type("Needy")
            .field(PUBLIC | STATIC, "count", "I")
            .method(PUBLIC | STATIC, "run", "()V", "return")
            .method(STATIC, "widen", "(LAbsent;)LTarget;", "aload_0, areturn");
        ClassBuilder broken = type("Broken").method(PUBLIC | STATIC, "run", "()V", "pop, return");
        ClassBuilder caller = type("Caller").method(PUBLIC | STATIC, "load", "()V", "ldc " + constant + ", return");
        MemoryLoader loader = new MemoryLoader(target, needy, broken, caller);

        // The second attempt meets the failure that the first has recorded.
        for (int attempt = 0; attempt < 2; attempt++) {
            Check.contains(message, Check.thrown(error, () -> loader.call("Caller", "load")).getMessage());
        }
    }

    static ClassBuilder type(String name) {
        return new ClassBuilder(61, PUBLIC | SUPER, name, OBJECT);
    }
}

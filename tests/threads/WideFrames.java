/*
 * @test
 * @summary A method with very many locals and a tiny optimised frame deoptimises on a nearly full stack
 * @library /lib
 * @run main/othervm -Xbatch -Xss400k WideFrames
 */

import java.util.function.IntUnaryOperator;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class WideFrames {
    static final int LOCALS = 26_000;

    static IntUnaryOperator wide;
    static int result;

    static void dive() {
        try {
            dive();
        } catch (StackOverflowError error) {
            result = wide.applyAsInt(-1);
        }
    }

    public static void main(String[] args) throws Exception {
        ClassBuilder builder = new ClassBuilder(49, ClassBuilder.PUBLIC, "Wide", ClassBuilder.OBJECT,
                "java/util/function/IntUnaryOperator")
                .constructor(ClassBuilder.OBJECT)
                .method(ClassBuilder.PUBLIC, "applyAsInt", "(I)I", 1, LOCALS,
                        "iload_1, ifge Usual, iconst_2, ireturn, Usual: iconst_1, ireturn");
        wide = (IntUnaryOperator) new MemoryLoader(builder).findClass("Wide").getConstructor().newInstance();
        for (int i = 0; i < 20_000; i++) {
            wide.applyAsInt(i);
        }
        dive();
        Check.equal(2, result);
    }
}

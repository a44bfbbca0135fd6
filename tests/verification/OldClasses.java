/*
 * @test
 * @summary Classes from old compilers: jsr and ret, inferred types with no stack maps, and the looser rules of
 *     early versions
 * @library /lib
 * @build OldClasses
 * @run driver support.Transcript OldClasses
 */

import static support.ClassBuilder.*;
import static support.Transcript.report;

import java.util.ArrayList;
import java.util.List;
import support.ClassBuilder;
import support.MemoryLoader;

public class OldClasses {
    static ClassBuilder cls(int version) {
        return new ClassBuilder(version, PUBLIC | SUPER, "Old", OBJECT);
    }

    static void run(String label, ClassBuilder c, String code, int... inputs) {
        MemoryLoader loader = new MemoryLoader(c.method(PUBLIC | STATIC, "run", "(I)I", code));
        report(label, () -> {
            List<Object> results = new ArrayList<>();
            for (int i : inputs) {
                results.add(loader.call("Old", "run", i));
            }
            return results;
        });
    }

    static void run(String label, String code, int... inputs) {
        run(label, cls(49), code, inputs);
    }

    static String make(String type) {
        return "new " + type + ", dup, invokespecial " + type + ".<init> ()V, ";
    }

    public static void main(String[] args) {
        String tryFinally = "iconst_0, istore_1, A: bipush 60, iload_0, idiv, istore_2, B: jsr F, iload_2, iload_1, "
                            + "iadd, ireturn, H: astore_2, jsr F, aload_2, instanceof java/lang/ArithmeticException, "
                            + "iload_1, isub, ireturn, F: astore_3, iinc 1 100, ret 3, catch A B H any";
        for (int version : new int[] {45, 48, 49, 50, 51}) {
            run("try and finally, version " + version, cls(version), tryFinally, 5, 0);
        }
        run("nested subroutines",
                "jsr A, jsr A, iload_0, ireturn, A: astore_1, jsr B, iinc 0 1, jsr B, ret 1, B: astore_2, iload_0, "
                + "iconst_2, imul, istore_0, ret 2",
                0, 3);
        run("return from two levels",
                "jsr A, iload_0, ireturn, A: astore_1, jsr B, iconst_m1, ireturn, B: astore_2, iinc 0 7, ret 1", 1);
        run("subroutine that never returns", "jsr A, iconst_0, ireturn, A: pop, iload_0, ireturn", 4);
        run("break out of a subroutine",
                "L: jsr A, goto L, A: astore_1, iinc 0 -3, iload_0, iflt E, ret 1, E: iload_0, ireturn", 10, 2);
        run("operands live across jsr",
                "ldc2_w 40L, iload_0, jsr A, i2l, ladd, l2i, ireturn, A: astore_1, iconst_1, iadd, ret 1", 1);
        run("collection in a subroutine, local of two types",
                "iload_0, ifeq R, ldc 0x12345678, istore_1, jsr G, iload_1, ireturn, R: iconst_5, newarray 10, "
                + "astore_1, jsr G, aload_1, arraylength, ireturn, G: astore_2, invokestatic java/lang/System.gc ()V, "
                + "ret 2",
                0, 1, 0);
        run("hot loop around a subroutine",
                "iconst_0, istore_1, L: jsr S, iinc 0 -1, iload_0, ifgt L, iload_1, ireturn, S: astore_2, iload_1, "
                + "bipush 31, imul, iload_0, ixor, istore_1, ret 2",
                3, 5_000_000, 3);
        run("hot loop inside a subroutine",
                "iconst_0, istore_1, jsr S, bipush 100, istore_0, jsr S, iload_1, ireturn, S: astore_2, L: iload_1, "
                + "bipush 33, imul, iload_0, iadd, istore_1, iinc 0 -1, iload_0, ifgt L, ret 2",
                5_000_000);
        run("synchronized the old way",
                "ldc 'lock, dup, astore_1, monitorenter, A: iconst_1, iload_0, idiv, pop, B: jsr U, goto E, H: pop, "
                + "jsr U, E: aload_1, invokestatic java/lang/Thread.holdsLock (Ljava/lang/Object;)Z, ireturn, U: "
                + "astore_2, aload_1, monitorexit, ret 2, catch A B H any",
                1, 0);
        run("ret of an int", "ret 0", 0);
        run("aload of a return address", "jsr A, iconst_0, ireturn, A: astore_1, aload_1, pop, ret 1", 0);
        run("recursive subroutine", "jsr A, iconst_0, ireturn, A: astore_1, jsr A, ret 1", 0);
        run("return address used again", "jsr A, ret 1, A: astore_1, ret 1", 0);
        run("subroutine changes a local's type", "jsr A, iload_0, ireturn, A: astore_1, fconst_0, fstore_0, ret 1", 0);
        String merge = "iload_0, ifeq B, " + make("java/util/ArrayList") + "goto J, B: " + make("java/util/LinkedList")
                + "J: ";
        run("merge to a common superclass", merge + "invokevirtual java/util/AbstractList.hashCode ()I, ireturn", 0, 1);
        run("merge used as an interface", merge + "invokeinterface java/util/List.size ()I 1, ireturn", 0, 1);
        run("merge used as one side", merge + "invokevirtual java/util/ArrayList.size ()I, ireturn", 1);
        run("version 50 falls back to inference", cls(50), merge + "pop, iconst_1, ireturn", 0);
        run("version 51 does not", cls(51), merge + "pop, iconst_1, ireturn", 0);
        run("merge of array types",
                "iload_0, ifeq B, iconst_1, anewarray java/lang/Integer, goto J, B: iconst_2, anewarray "
                + "java/lang/Long, J: dup, iconst_0, aaload, checkcast java/lang/Number, pop, arraylength, ireturn",
                0, 1);
        run("merge of int[] and long[]",
                "iload_0, ifeq B, iconst_1, newarray 10, goto J, B: iconst_2, newarray 11, J: arraylength, ireturn", 0);
        run("conflict in an unused local",
                "iload_0, ifeq B, aconst_null, astore_1, goto J, B: dconst_1, dstore_1, J: iload_0, ireturn", 0, 1);
        run("type widens on the second trip",
                "ldc 'a, astore_1, L: aload_1, invokevirtual java/lang/String.length ()I, ifeq E, " + make(OBJECT)
                        + "astore_1, goto L, E: iconst_0, ireturn",
                0);
        run("ill-typed dead code", "iload_0, ireturn, pop, ladd, areturn", 6);
        run("class constant in version 48", cls(48), "ldc @Old, pop, iload_0, ireturn", 1);
        run("class constant in version 49", cls(49), "ldc @Old, pop, iload_0, ireturn", 1);
        run("final written outside the initialiser", cls(49).field(STATIC | FINAL, "f", "I"),
                "iload_0, putstatic Old.f I, getstatic Old.f I, ireturn", 1, 2);
        run("initialiser without the static flag",
                cls(49).field(STATIC, "f", "I").method(0, "<clinit>", "()V", "bipush 9, putstatic Old.f I, return"),
                "getstatic Old.f I, ireturn", 0);
        report("interface without the abstract flag",
                () -> new MemoryLoader(new ClassBuilder(49, PUBLIC | INTERFACE, "Old", OBJECT)).loadClass("Old"));
    }
}

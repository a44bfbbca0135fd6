/*
 * @test
 * @summary Ill-typed code is refused with VerifyError before any of it runs, in version 49 and version 55 classes;
 *     near misses are accepted
 * @library /lib
 * @build IllTyped
 * @run driver support.Transcript IllTyped
 */

import static support.ClassBuilder.*;
import static support.Transcript.report;

import java.util.ArrayList;
import java.util.List;
import support.ClassBuilder;
import support.MemoryLoader;

public class IllTyped {
    public static int initialised;
    static final String NEW = "new java/lang/Object, ";
    static final String INIT = "invokespecial java/lang/Object.<init> ()V, ";

    /** The method is never called: linking alone must find the fault. */
    static void test(String label, int access, String name, String descriptor, int stack, int locals, String code) {
        List<String> results = new ArrayList<>();
        for (int version : new int[] {49, 55}) {
            MemoryLoader loader = new MemoryLoader(new ClassBuilder(version, PUBLIC | SUPER, "T", OBJECT)
                            .field(0, "f", "I")
                            .method(access, name, descriptor, stack, locals, code)
                            .method(STATIC, "<clinit>", "()V", "iconst_1, putstatic IllTyped.initialised I, return"));
            initialised = 0;
            try {
                Class.forName("T", true, loader);
                results.add("accepted");
            } catch (Throwable t) {
                results.add(t.getClass().getSimpleName() + (initialised == 0 ? "" : " after running the initialiser"));
            }
        }
        System.out.println(label + ": " + results);
    }

    static void test(String label, String descriptor, String code) {
        test(label, STATIC, "m", descriptor, 4, 4, code);
    }

    static void constructor(String label, String code) {
        test(label, PUBLIC, "<init>", "()V", 4, 4, code);
    }

    public static void main(String[] args) {
        test("sound", "(IJ)J", "iload_0, i2l, lload_1, ladd, lreturn");
        test("underflow", "()V", "pop, return");
        test("overflow", "()V", "lconst_0, lconst_0, iconst_0, return");
        test("values left at return", "()V", "lconst_0, lconst_0, return");
        test("falls off the end", "()V", "nop");
        test("unset local", "()I", "iload_2, ireturn");
        test("unset reference local", "()V", "aload_1, pop, return");
        test("unset local incremented", "()V", "iinc 1 1, return");
        test("local set on one path", "(I)I", "iload_0, ifeq L, iconst_1, istore_1, L: frame int /, iload_1, ireturn");
        test("local set only inside the try", "()I",
                "A: iconst_1, istore_0, iconst_1, B: ireturn, H: frame / java/lang/Throwable, iload_0, ireturn, catch "
                + "A B H any");
        test("local out of range", "()V", "iconst_0, istore 4, return");
        test("long in the last local", "()V", "lconst_0, lstore_3, return");
        test("half of a long", "(J)I", "iload_1, ireturn");
        test("long with a half overwritten", "(J)J", "iconst_0, istore_1, lload_0, lreturn");
        test("dup of a long", "()V", "lconst_0, dup, return");
        test("swap with a double", "()V", "dconst_0, iconst_0, swap, return");
        test("pop2 across a long", "()V", "lconst_0, iconst_0, pop2, return");
        test("int as reference", "(I)Ljava/lang/Object;", "iload_0, areturn");
        test("reference as int", "(Ljava/lang/Object;)I", "aload_0, iconst_1, iadd, ireturn");
        test("float as int", "(F)I", "iload_0, ireturn");
        test("no result", "()I", "return");
        test("Object as String", "(Ljava/lang/Object;)I",
                "aload_0, invokevirtual java/lang/String.length ()I, ireturn");
        test("subclass as superclass", "(Ljava/lang/Integer;)Ljava/lang/Number;", "aload_0, areturn");
        test("anything as an interface", "(Ljava/lang/Integer;)Ljava/lang/Runnable;", "aload_0, areturn");
        test("array as Cloneable", "([I)Ljava/lang/Cloneable;", "aload_0, areturn");
        test("int[] as Object[]", "([I)[Ljava/lang/Object;", "aload_0, areturn");
        test("int[][] as Object[]", "([[I)[Ljava/lang/Object;", "aload_0, areturn");
        test("field of another class", "(Ljava/lang/String;)I", "aload_0, getfield T.f I, ireturn");
        test("wrong field value", "(LT;)V", "aload_0, fconst_0, putfield T.f I, return");
        test("wrong argument", "()V", "iconst_0, iconst_0, invokestatic java/lang/Thread.sleep (J)V, return");
        test("wrong array kind", "([B)I", "aload_0, iconst_0, iaload, ireturn");
        test("aaload of ints", "([I)V", "aload_0, iconst_0, aaload, return");
        test("baload of booleans and of null", "([Z)I",
                "aload_0, iconst_0, baload, aconst_null, iconst_0, baload, ireturn");
        test("length of a non-array", "(Ljava/lang/Object;)I", "aload_0, arraylength, ireturn");
        test("throw a String", "()V", "ldc 'x, athrow");
        test("catch a String", "()V",
                "A: nop, B: return, H: frame / java/lang/String, return, catch A B H java/lang/String");
        test("lock an int", "()V", "iconst_0, monitorenter, return");
        test("jump into an instruction", "()V", "sipush 0, goto 1");
        test("jump out of the code", "()V", "goto 90");
        test("stack heights differ", "(I)V", "iload_0, ifeq L, iconst_0, L: frame int /, return");
        test("stack grows in a loop", "()V", "L: frame /, iconst_0, goto L");
        test("unknown opcode", "()V", "raw 0xE0, return");
        test("cut-off instruction", "()V", "nop, raw 17 0");
        test("unsorted lookupswitch", "(I)V", "iload_0, lookupswitch L 2 5 L 1 L, L: frame int /, return");
        test("backward tableswitch range", "(I)V", "iload_0, tableswitch L 5 1, L: frame int /, return");
        test("ldc of a long", "()V", "ldc 1L, return");
        test("ldc of a name", "()V", "ldc #1, return");
        test("bad newarray type", "()V", "iconst_0, newarray 3, return");
        test("new of an array", "()V", "new [I, return");
        test("too many dimensions", "()V", "iconst_0, iconst_0, multianewarray [I 2, return");
        test("invokeinterface count", "(Ljava/lang/Runnable;)V",
                "aload_0, invokeinterface java/lang/Runnable.run ()V 2, return");
        test("unconstructed object used", "()I", NEW + "invokevirtual java/lang/Object.hashCode ()I, ireturn");
        test("unconstructed object returned", "()Ljava/lang/Object;", NEW + "areturn");
        test("constructed twice", "()V", NEW + "dup, " + INIT + INIT + "return");
        test("constructor of another class", "()V", "new T, " + INIT + "return");
        test("copy in a local is constructed too", "()Ljava/lang/Object;",
                NEW + "dup, astore_0, " + INIT + "aload_0, areturn");
        test("invokespecial on a stranger", 0, "m", "(Ljava/lang/String;)I", 4, 4,
                "aload_1, invokespecial java/lang/String.length ()I, ireturn");
        test("protected clone of a stranger", "(Ljava/lang/String;)V",
                "aload_0, invokevirtual java/lang/Object.clone ()Ljava/lang/Object;, return");
        constructor("no super call", "return");
        constructor("own field set before super", "aload_0, iconst_1, putfield T.f I, aload_0, " + INIT + "return");
        constructor("own field read before super", "aload_0, getfield T.f I, aload_0, " + INIT + "return");
        MemoryLoader loader = new MemoryLoader(
                new ClassBuilder(55, PUBLIC | SUPER, "Bad", OBJECT).method(PUBLIC | STATIC, "m", "()V", "pop, return"),
                new ClassBuilder(55, PUBLIC | SUPER, "Sub", "Bad"));
        report("loading does not verify", () -> loader.loadClass("Sub").getSuperclass());
        report("a subclass links its superclass", () -> Class.forName("Sub", true, loader));
        report("reflection links", () -> loader.loadClass("Bad").getMethods().length);
    }
}

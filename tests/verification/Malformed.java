/*
 * @test
 * @summary Malformed class files are refused with ClassFormatError or UnsupportedClassVersionError; damaged ones
 *     never crash the VM
 * @library /lib
 * @build Malformed
 * @run driver support.Transcript Malformed
 */

import static support.ClassBuilder.*;
import static support.Transcript.report;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import support.Bytes;
import support.ClassBuilder;

public class Malformed {
    static class Definer extends ClassLoader {
        Class<?> link(byte[] b) throws ClassNotFoundException {
            Class<?> c = defineClass(null, b, 0, b.length);
            c.getDeclaredConstructors();
            return c;
        }
    }

    static ClassBuilder cls() {
        return new ClassBuilder(55, PUBLIC | SUPER, "T", OBJECT);
    }

    static ClassBuilder face() {
        return new ClassBuilder(55, PUBLIC | INTERFACE | ABSTRACT, "T", OBJECT);
    }

    static ClassBuilder with(ClassBuilder c, Consumer<ClassBuilder> change) {
        change.accept(c);
        return c;
    }

    static byte[] patch(byte[] b, int at, int value) {
        b = b.clone();
        b[at] = (byte) value;
        return b;
    }

    static void define(String label, byte[] b) {
        report(label, () -> new Definer().link(b));
    }

    static void define(String label, ClassBuilder c) {
        define(label, c.bytes());
    }

    public static void main(String[] args) {
        byte[] good = cls().constructor(OBJECT)
                              .field(STATIC, "f", "J", "5L")
                              .method(STATIC, "m", "(I[I)I",
                                      "A: aload_1, iload_0, iaload, B: tableswitch X 0 1 X Y, X: frame int [I /, ldc "
                                      + "'text, invokevirtual java/lang/String.length ()I, ireturn, Y: frame int [I /, "
                                      + "getstatic T.f J, l2i, ireturn, H: frame / java/lang/Throwable, athrow, catch "
                                      + "A B H java/lang/Exception")
                              .bytes();
        define("well formed", good);
        define("magic", patch(good, 3, 0));
        define("future version", patch(good, 7, 200));
        define("version 44", patch(good, 7, 44));
        define("version 45.3", new ClassBuilder(3 << 16 | 45, PUBLIC, "T", OBJECT));
        define("minor version on 61", new ClassBuilder(1 << 16 | 61, PUBLIC, "T", OBJECT));
        define("preview version", new ClassBuilder(0xFFFF << 16 | 61, PUBLIC, "T", OBJECT));
        define("extra byte", Arrays.copyOf(good, good.length + 1));
        define("empty pool", patch(good, 9, 0));
        define("unknown tag", with(cls(), c -> c.entry(new Bytes().u1(2).u2(1))));
        define("class names a class", with(cls(), c -> c.entry(new Bytes().u1(7).u2(2))));
        define("index past the pool", with(cls(), c -> c.entry(new Bytes().u1(8).u2(999))));
        define("index into the second half of a long",
                with(cls(), c -> c.entry(new Bytes().u1(8).u2(c.constant("1L") + 1))));
        define("zero byte in a string", with(cls(), c -> c.utf("a\0b")));
        define("cut-off UTF-8", with(cls(), c -> c.utf("a\u00e2\u0082")));
        define("four-byte UTF-8", with(cls(), c -> c.utf("\u00f0\u009f\u0098\u0080")));
        define("encoded zero and lone surrogate", with(cls(), c -> c.constant("'\u00c0\u0080\u00ed\u00a0\u0080")));
        define("method handle in version 50",
                with(new ClassBuilder(50, PUBLIC, "T", OBJECT), c -> c.constant("&6:T.m:()V")));
        define("method handle kind 10", with(cls(), c -> c.constant("&10:T.m:()V")));
        define("dynamic constant without bootstrap", with(cls(), c -> c.constant("?0:x:I")));
        define("no superclass", new ClassBuilder(55, PUBLIC, "T", null));
        define("array as superclass", new ClassBuilder(55, PUBLIC, "T", "[I"));
        define("dotted name", new ClassBuilder(55, PUBLIC, "a.T", OBJECT));
        define("unusual but legal names", cls().field(0, "a b-<c>", "I").method(0, "1 + 1", "()V", "return"));
        define("final and abstract", new ClassBuilder(55, FINAL | ABSTRACT, "T", OBJECT));
        define("interface not abstract", new ClassBuilder(55, INTERFACE, "T", OBJECT));
        define("interface with a superclass", new ClassBuilder(55, INTERFACE | ABSTRACT, "T", "java/lang/Number"));
        define("interface listed twice",
                new ClassBuilder(55, PUBLIC, "T", OBJECT, "java/lang/Cloneable", "java/lang/Cloneable"));
        define("duplicate field", cls().field(0, "f", "I").field(STATIC, "f", "I"));
        define("same field name, other type", cls().field(0, "f", "I").field(0, "f", "J"));
        define("public private field", cls().field(PUBLIC | PRIVATE, "f", "I"));
        define("final volatile field", cls().field(FINAL | 0x40, "f", "I"));
        define("instance field in an interface", face().field(PUBLIC | FINAL, "f", "I"));
        for (String d : List.of("V", "Ljava/lang/String", "L;", "II", "[", "La//b;")) {
            define("field of type " + d, cls().field(0, "f", d));
        }
        define("255 dimensions", cls().field(0, "f", "[".repeat(255) + "I"));
        define("256 dimensions", cls().field(0, "f", "[".repeat(256) + "I"));
        define("constant of another type", cls().field(STATIC, "f", "I", "1L"));
        define("two constants", cls().field(STATIC, "f", "I", "1", "2"));
        define("duplicate method", cls().constructor(OBJECT).constructor(OBJECT));
        for (String n : List.of("", "<m>", "a;b", "a/b")) {
            define("method named '" + n + "'", cls().method(0, n, "()V", "return"));
        }
        for (String d : List.of("(V)V", "()", "I", "(I")) {
            define("method of type " + d, cls().method(0, "m", d, "return"));
        }
        define("255 argument slots",
                cls().method(STATIC, "m",
                        "("
                                + "J".repeat(127) + "I)V",
                        0, 255, "return"));
        define("256 argument slots",
                cls().method(0, "m",
                        "("
                                + "J".repeat(127) + "I)V",
                        0, 256, "return"));
        define("static constructor", cls().method(STATIC, "<init>", "()V", "return"));
        define("constructor with a result", cls().method(0, "<init>", "()I", "iconst_0, ireturn"));
        define("instance initialiser", cls().method(0, "<clinit>", "()V", "return"));
        define("no code", cls().method(0, "m", "()V", null));
        define("abstract with code", cls().method(ABSTRACT, "m", "()V", "return"));
        define("empty code", cls().method(0, "m", "()V", ""));
        define("65535 bytes of code",
                cls().method(0, "m", "()V",
                        "raw"
                                + " 0".repeat(65534) + ", return"));
        define("65536 bytes of code",
                cls().method(0, "m", "()V",
                        "raw"
                                + " 0".repeat(65535) + ", return"));
        define("arguments exceed the locals", cls().method(0, "m", "(J)V", 0, 2, "return"));
        define("empty handler range", cls().method(0, "m", "()V", "return, catch 0 0 0 any"));
        define("handler outside the code", cls().method(0, "m", "()V", "return, catch 0 1 9 any"));
        define("unknown attribute", with(cls(), c -> c.attribute(c.attributes, "Whatever", new Bytes().u4(-1))));
        define("attribute of the wrong length",
                with(cls(), c -> c.attribute(c.attributes, "SourceFile", new Bytes().u4(1))));
        define("attribute longer than the file", with(cls(), c -> c.attributes.item().u2(c.utf("Whatever")).u4(-2)));
        define("nest host and members", cls().classes("NestHost", "A").classes("NestMembers", "B"));
        Map<String, Integer> cuts = new TreeMap<>();
        for (int n = 0; n < good.length; n++) {
            try {
                cuts.merge(new Definer().link(Arrays.copyOf(good, n)).getName(), 1, Integer::sum);
            } catch (Throwable t) {
                cuts.merge(t.getClass().getName(), 1, Integer::sum);
            }
        }
        System.out.println("every truncation: " + cuts);
        int orderly = 0;
        int other = 0;
        for (int at = 0; at < good.length; at++) {
            for (int value : new int[] {0, 0xFF, good[at] + 1, good[at] ^ 0x80}) {
                try {
                    new Definer().link(patch(good, at, value));
                    orderly++;
                } catch (LinkageError e) {
                    orderly++;
                } catch (Throwable t) {
                    other++;
                }
            }
        }
        System.out.println("every damaged byte: accepted or LinkageError " + orderly + ", anything else " + other);
    }
}

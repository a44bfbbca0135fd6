/*
 * @test
 * @summary Method selection among default, abstract, private and static methods, including calls that must fail
 *     from a hot call site
 * @library /lib
 * @build DefaultMethods
 * @run driver support.Transcript DefaultMethods
 */

import static support.ClassBuilder.*;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import support.ClassBuilder;
import support.MemoryLoader;

@SuppressWarnings("unchecked")
public class DefaultMethods {
    static ClassBuilder face(String name, int access, int value, String... parents) {
        ClassBuilder c = new ClassBuilder(55, PUBLIC | INTERFACE | ABSTRACT, name, OBJECT, parents);
        return access < 0
                ? c
                : c.method(access, "m", "()I", (access & ABSTRACT) != 0 ? null : "bipush " + value + ", ireturn");
    }

    static ClassBuilder cls(String name, String parent, String... interfaces) {
        return new ClassBuilder(55, PUBLIC | SUPER, name, parent, interfaces).constructor(parent);
    }

    static ClassBuilder caller(String name, String code) {
        return cls(name, OBJECT, "java/util/function/ToIntFunction")
                .method(PUBLIC, "applyAsInt", "(Ljava/lang/Object;)I", "aload_1, " + code + ", ireturn");
    }

    static String outcome(ToIntFunction<Object> site, Object receiver) {
        try {
            return String.valueOf(site.applyAsInt(receiver));
        } catch (IncompatibleClassChangeError e) {
            // A conflict is an IncompatibleClassChangeError by the specification; HotSpot raises its subclass
            // AbstractMethodError at times.
            return receiver.getClass().getName().contains("Conflict") ? "a kind of IncompatibleClassChangeError"
                                                                      : e.getClass().getName();
        } catch (RuntimeException e) {
            return e.getClass().getName();
        }
    }

    public static void main(String[] args) throws Exception {
        MemoryLoader loader = new MemoryLoader(face("A", PUBLIC, 1), face("B", PUBLIC, 2, "A"),
                face("Same", -1, 0, "A"), face("Rival", PUBLIC, 3), face("Again", PUBLIC | ABSTRACT, 0, "A"),
                face("Demand", PUBLIC | ABSTRACT, 0), face("Private", PRIVATE, 4), face("Static", PUBLIC | STATIC, 5),
                face("Settled", PUBLIC, 6, "A", "Rival"), cls("Root", OBJECT, "A"), cls("Plain", "Root"),
                cls("Specific", "Root", "B"), cls("Diamond", "Root", "Same", "B", "A"),
                cls("InheritedSpecific", "Specific", "A"), cls("Conflict", "Root", "Rival"),
                cls("InheritedConflict", "Conflict"), cls("Resolved", "Conflict", "Settled"),
                cls("Overridden", "Conflict").method(PUBLIC, "m", "()I", "bipush 7, ireturn"),
                cls("ClassWins", "Overridden", "B"), cls("Reabstracted", "Root", "Again"),
                cls("AbstractBeside", "Root", "Demand"), cls("OthersIgnored", "Root", "Private", "Static"),
                cls("PackageInClass", "Root").method(0, "m", "()I", "bipush 9, ireturn"),
                new ClassBuilder(55, PUBLIC | SUPER | ABSTRACT, "Half", "Root")
                        .constructor("Root")
                        .method(PUBLIC | ABSTRACT, "m", "()I", null),
                cls("AbstractInClass", "Half", "B"),
                cls("SuperOfInterface", "Root", "Same")
                        .method(PUBLIC, "m", "()I", "aload_0, invokespecial !Same.m ()I, bipush 100, iadd, ireturn"),
                cls("SuperOfClass", "Specific")
                        .method(PUBLIC, "m", "()I", "aload_0, invokespecial Root.m ()I, bipush 100, iadd, ireturn"),
                cls("SuperAbstract", "Root", "Again")
                        .method(PUBLIC, "m", "()I", "aload_0, invokespecial !Again.m ()I, ireturn"),
                cls("Stranger", OBJECT).method(PUBLIC, "m", "()I", "bipush 11, ireturn"),
                caller("ByInterface", "invokeinterface A.m ()I 1"),
                caller("ByClass", "checkcast Root, invokevirtual Root.m ()I"),
                caller("StaticByInterface", "invokestatic !Static.m ()I"),
                caller("StaticByClass", "invokestatic Heir.m ()I"), cls("Heir", OBJECT, "Static"),
                caller("ObjectByInterface", "aload_1, invokeinterface A.equals (Ljava/lang/Object;)Z 2"));
        Function<String, Object> make = name -> {
            try {
                return loader.loadClass(name).getConstructor().newInstance();
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        };
        Object plain = make.apply("Plain");
        List<Object> receivers = new ArrayList<>();
        String names = "Plain Conflict Specific Diamond InheritedSpecific InheritedConflict Resolved Overridden "
                       + "ClassWins Reabstracted AbstractBeside OthersIgnored PackageInClass AbstractInClass "
                       + "SuperOfInterface SuperOfClass SuperAbstract Stranger";
        for (String name : names.split(" ")) {
            long sum = 0;
            for (String site : List.of("ByInterface", "ByClass")) {
                ToIntFunction<Object> f = (ToIntFunction<Object>) make.apply(site);
                for (int i = 0; i < 30_000; i++) {
                    sum += f.applyAsInt(plain);
                }
            }
            Object receiver = make.apply(name);
            receivers.add(receiver);
            System.out.println(name + ": " + outcome((ToIntFunction<Object>) make.apply("ByInterface"), receiver) + ", "
                    + outcome((ToIntFunction<Object>) make.apply("ByClass"), receiver) + ", warm-up " + sum);
        }
        for (String site : List.of("ByInterface", "ByClass")) {
            ToIntFunction<Object> f = (ToIntFunction<Object>) make.apply(site);
            Map<String, Integer> counts = new TreeMap<>();
            for (int i = 0; i < 2000; i++) {
                for (Object r : receivers) {
                    counts.merge(outcome(f, r), 1, Integer::sum);
                }
            }
            System.out.println("megamorphic " + site + ": " + counts + ", null " + outcome(f, null));
        }
        for (String site : List.of("StaticByInterface", "StaticByClass", "ObjectByInterface")) {
            System.out.println(site + ": " + outcome((ToIntFunction<Object>) make.apply(site), plain));
        }
    }
}

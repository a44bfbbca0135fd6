/*
 * @test
 * @summary Dynamic constants and call sites are linked lazily and once, and their failures are remembered
 * @library /lib
 * @run main DynamicConstants
 */

import static support.ClassBuilder.*;

import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class DynamicConstants {
    private static final String PREFIX = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    private static final String CONSTANT =
            "&6:DynamicConstants.constant:" + PREFIX + "Ljava/lang/Class;[Ljava/lang/Object;)Ljava/lang/Object;";
    private static final String SITE =
            "&6:DynamicConstants.site:" + PREFIX + "Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;";
    private static final String RETURNS_OBJECT = "()Ljava/lang/Object;";

    private static final List<String> LINKED = new ArrayList<>();
    private static final List<CallSite> SITES = new ArrayList<>();

    public static Object constant(Lookup lookup, String name, Class<?> type, Object... arguments) {
        LINKED.add(name);
        return switch (name) {
            case "list" -> List.of(arguments);
            case "null" -> null;
            case "fail" -> throw new IllegalStateException("on purpose");
            default -> arguments[0];
        };
    }

    public static CallSite site(Lookup lookup, String name, MethodType type) {
        SITES.add(new MutableCallSite(MethodHandles.constant(int.class, SITES.size() + 1)));
        return SITES.get(SITES.size() - 1);
    }

    public static void main(String[] args) throws Throwable {
        argumentsOfEveryKind();
        primitives();
        nullIsAValue();
        failures();
        callSites();
    }

    /** A class with one method, and one bootstrap method for constants that has these arguments. */
    private static MemoryLoader program(String descriptor, String code, String... arguments) {
        LINKED.clear();
        ClassBuilder builder = new ClassBuilder(61, PUBLIC, "T", OBJECT).bootstrap(CONSTANT, arguments);
        builder.bootstrap(CONSTANT, "'nested").bootstrap(SITE);
        return new MemoryLoader(builder.method(PUBLIC | STATIC, "run", descriptor, code));
    }

    private static Object run(MemoryLoader program) throws Throwable {
        return program.call("T", "run");
    }

    private static void argumentsOfEveryKind() throws Throwable {
        MemoryLoader program = program(RETURNS_OBJECT, "ldc ?0:list:Ljava/util/List;, areturn",
                "1", "2L", "3F", "4D", "'five", "@[I", "(J)V", "?1:inner:Ljava/lang/String;");
        Class.forName("T", true, program);
        Check.equal(List.of(), LINKED);
        Object first = run(program);
        MethodType type = MethodType.methodType(void.class, long.class);
        Check.equal(List.of(1, 2L, 3f, 4d, "five", int[].class, type, "nested"), first);
        System.gc();
        Check.that(run(program) == first, "the constant is the same each time");
        Check.equal(List.of("inner", "list"), LINKED);
    }

    private static void primitives() throws Throwable {
        Check.equal(-7, run(program("()I", "ldc ?0:x:I, ireturn", "-7")));
        Check.equal(1.5f, run(program("()F", "ldc ?0:x:F, freturn", "1.5F")));
        Check.equal(1L << 40, run(program("()J", "ldc2_w ?0:x:J, lreturn", (1L << 40) + "L")));
        Check.equal(3.0, run(program("()D", "ldc2_w ?0:widened:D, dreturn", "3")));
    }

    private static void nullIsAValue() throws Throwable {
        MemoryLoader program = program(RETURNS_OBJECT, "ldc ?0:null:Ljava/lang/String;, areturn");
        Check.equal(null, run(program));
        Check.equal(null, run(program));
        Check.equal(List.of("null"), LINKED);
    }

    private static void failures() {
        MemoryLoader failing = program(RETURNS_OBJECT, "ldc ?0:fail:Ljava/lang/String;, areturn");
        Check.equal("on purpose", Check.thrown(BootstrapMethodError.class, () -> run(failing)).getCause().getMessage());
        Check.thrown(BootstrapMethodError.class, () -> run(failing));
        Check.equal(List.of("fail"), LINKED);

        MemoryLoader mistyped = program(RETURNS_OBJECT, "ldc ?0:x:Ljava/lang/String;, areturn", "1");
        Throwable cause = Check.thrown(BootstrapMethodError.class, () -> run(mistyped)).getCause();
        Check.equal(ClassCastException.class, cause.getClass());

        Check.thrown(NoClassDefFoundError.class, () -> run(program(RETURNS_OBJECT, "ldc ?0:x:LAbsent;, areturn", "1")));
        Check.equal(List.of(), LINKED);
        String circular = "?0:x:Ljava/lang/Object;";
        Check.thrown(StackOverflowError.class,
                () -> run(program(RETURNS_OBJECT, "ldc " + circular + ", areturn", circular)));
    }

    /** Two instructions that share a pool entry have a call site each. */
    private static void callSites() throws Throwable {
        MemoryLoader program =
                program("()I", "invokedynamic 2 x ()I, bipush 10, imul, invokedynamic 2 x ()I, iadd, ireturn");
        for (int i = 0; i < 10_000; i++) {
            Check.equal(12, run(program));
        }
        SITES.get(1).setTarget(MethodHandles.constant(int.class, 7));
        Check.equal(17, run(program));
        Check.equal(2, SITES.size());
    }
}

/*
 * @test
 * @summary Method handles, VarHandles, lambdas and hidden classes: dispatch, conversions, combinators and their
 *     errors
 * @library /lib
 * @build Invoke
 * @run driver support.Transcript Invoke
 */

import static support.Transcript.report;

import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.ToLongBiFunction;

@SuppressWarnings({"rawtypes", "unchecked"})
public class Invoke {
    interface Named {
        default String name() {
            return "interface";
        }

        static String tag() {
            return "static";
        }

        private String secret() {
            return "private";
        }
    }

    static class Parent implements Named {
        int count;
        static long total;
        final int fixed = 3;

        @Override
        public String name() {
            return "parent";
        }
    }

    static class Child extends Parent {
        @Override
        public String name() {
            return "child";
        }

        static MethodHandles.Lookup lookup() {
            return MethodHandles.lookup();
        }
    }

    static class Late {
        static {
            events.add("initialised");
        }

        static int get() {
            return 9;
        }
    }

    static final List<String> events = new ArrayList<>();

    /** Loaded again from its own bytes as a hidden class. */
    public static class Template implements Supplier<String> {
        static int calls;

        @Override
        public String get() {
            return ++calls + " " + (getClass() == Template.class) + " " + getClass().isHidden() + " " + hiddenHelper();
        }
    }

    private static String hiddenHelper() {
        return "nestmate";
    }

    static int add(int a, int b) {
        return a + b;
    }

    static boolean below(int i, int limit) {
        return i < limit;
    }

    static String join(String first, Object... rest) {
        return first + Arrays.toString(rest);
    }

    static String mixed(
            byte a, long b, float c, Object d, double e, short f, char g, boolean h, long i, double j, int k, float l) {
        return a + " " + b + " " + c + " " + d + " " + e + " " + f + " " + g + " " + h + " " + i + " " + j + " " + k
                + " " + l;
    }

    static MethodType type(Class<?> result, Class<?>... parameters) {
        return MethodType.methodType(result, parameters);
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup l = MethodHandles.lookup();
        MethodType text = type(String.class);
        MethodHandle add = l.findStatic(Invoke.class, "add", type(int.class, int.class, int.class));
        report("exact", () -> (int) add.invokeExact(2, 3));
        report("exact with the wrong result", () -> (long) add.invokeExact(2, 3));
        report("converted", () -> (double) add.invoke((Object) 'a', (byte) 1));
        report("bad conversion", () -> add.invoke((Object) 1L, 1));
        report("null unboxed", () -> add.invoke((Integer) null, 1));
        report("explicit cast",
                ()
                        -> MethodHandles.explicitCastArguments(add, type(boolean.class, double.class, long.class))
                                .invoke(2.9, 1L << 32));
        report("virtual", () -> l.findVirtual(Parent.class, "name", text).invoke(new Child()));
        report("interface", () -> l.findVirtual(Named.class, "name", text).invoke(new Child()));
        report("interface private and static",
                ()
                        -> l.findVirtual(Named.class, "secret", text).invoke(new Child()) + " "
                        + l.findStatic(Named.class, "tag", text).invoke());
        report("special",
                () -> Child.lookup().findSpecial(Parent.class, "name", text, Child.class).invoke(new Child()));
        report("null receiver", () -> l.findVirtual(Parent.class, "name", text).invoke((Parent) null));
        report("array clone",
                ()
                        -> Arrays.toString((int[]) MethodHandles.publicLookup()
                                        .findVirtual(int[].class, "clone", type(Object.class))
                                        .invoke(new int[] {4, 5})));
        report("constructor",
                () -> l.findConstructor(StringBuilder.class, type(void.class, String.class)).invoke("built"));
        report("missing", () -> l.findStatic(Invoke.class, "add", type(long.class, int.class, int.class)));
        report("static as virtual", () -> l.findVirtual(Invoke.class, "add", add.type()));
        report("not public", () -> MethodHandles.publicLookup().findStatic(Invoke.class, "add", add.type()));
        report("final setter", () -> l.findSetter(Parent.class, "fixed", int.class));
        report("initialised at the call", () -> {
            MethodHandle h = l.findStatic(Late.class, "get", type(int.class));
            events.add("found");
            return h.invoke() + " " + events;
        });
        report("reveal",
                () -> l.revealDirect(add) + " | " + MethodHandles.reflectAs(java.lang.reflect.Method.class, add));
        report("varargs",
                ()
                        -> l.findStatic(Invoke.class, "join", type(String.class, String.class, Object[].class))
                                .invoke("v", 1, 2L, 'c'));
        MethodHandle mixed = l.findStatic(Invoke.class, "mixed",
                type(String.class, byte.class, long.class, float.class, Object.class, double.class, short.class,
                        char.class, boolean.class, long.class, double.class, int.class, float.class));
        report("twelve arguments",
                ()
                        -> mixed.invokeWithArguments(
                                (byte) -1, 1L << 40, 1.5f, "o", -0.0, (short) -2, 'z', true, -3L, 2.25, 7, 8f));
        MethodHandle limit = MethodHandles.insertArguments(
                l.findStatic(Invoke.class, "below", type(boolean.class, int.class, int.class)), 1, 100);
        MethodHandle twice = MethodHandles.permuteArguments(add, type(int.class, int.class), 0, 0);
        MethodHandle guarded = MethodHandles.guardWithTest(limit, twice, MethodHandles.identity(int.class));
        report("guard, hot", () -> {
            long s = 0;
            for (int i = 0; i < 500_000; i++) {
                s += (int) guarded.invokeExact(i & 255);
            }
            return s;
        });
        report("loop",
                ()
                        -> MethodHandles
                                .countedLoop(MethodHandles.constant(int.class, 1000),
                                        MethodHandles.constant(int.class, 0), add)
                                .invoke());
        MethodHandle parse = MethodHandles.catchException(
                l.findStatic(Integer.class, "parseInt", type(int.class, String.class)), NumberFormatException.class,
                MethodHandles.dropArguments(MethodHandles.constant(int.class, -1), 0, NumberFormatException.class));
        report("filter and catch",
                ()
                        -> MethodHandles.filterArguments(add, 0, parse, parse)
                                .asSpreader(String[].class, 2)
                                .invoke(new String[] {"40", "x"}));
        report("255 slots", () -> MethodHandles.identity(long[].class).asCollector(long[].class, 128));
        VarHandle count = l.findVarHandle(Parent.class, "count", int.class);
        VarHandle total = l.findStaticVarHandle(Parent.class, "total", long.class);
        Parent p = new Child();
        report("field handle",
                ()
                        -> count.compareAndSet(p, 0, 5) + " " + count.compareAndExchange(p, 0, 6) + " "
                        + count.getAndAdd(p, 2) + " " + p.count);
        report("static handle", () -> total.getAndBitwiseOr(1L << 63) + " " + total.getVolatile());
        report("array handle store check",
                ()
                        -> MethodHandles.arrayElementVarHandle(Object[].class)
                                .compareAndSet((Object[]) new String[1], 0, null, 1));
        report("lambda captures", () -> {
            long a = 1L << 33;
            double b = 0.5;
            char c = 'c';
            IntFunction<Supplier<String>> f = i -> () -> a + " " + b + c + i;
            return f.apply(4).get();
        });
        report("lambda conversions", () -> {
            ToLongBiFunction<Integer, Character> f = Invoke::add;
            IntFunction<int[][]> g = int[][] ::new;
            return f.applyAsLong(1, 'a') + " " + g.apply(3).length;
        });
        report("lambda cast check", () -> ((Function) (Function<String, Integer>) String::length).apply(1));
        report("lambda class", () -> {
            Class<?> c = ((Runnable & Cloneable) () -> {}).getClass();
            return c.isHidden() + " " + c.isSynthetic() + " " + c.getNestHost() + " "
                    + Arrays.toString(c.getInterfaces());
        });
        byte[] bytes;
        try (InputStream in = Invoke.class.getResourceAsStream("Invoke$Template.class")) {
            bytes = in.readAllBytes();
        }
        Class<?> member = l.defineHiddenClass(bytes, true, MethodHandles.Lookup.ClassOption.NESTMATE).lookupClass();
        Class<?> stranger = l.defineHiddenClass(bytes, true).lookupClass();
        report("hidden nestmate", () -> {
            Supplier<?> s = (Supplier<?>) member.getConstructor().newInstance();
            s.get();
            return s.get() + " " + Template.calls;
        });
        report("hidden stranger", () -> ((Supplier<?>) stranger.getConstructor().newInstance()).get());
        report("hidden name",
                ()
                        -> member.getName().startsWith("Invoke$Template/") + " " + member.getCanonicalName() + " "
                        + (stranger.getNestHost() == stranger));
        report("hidden by name", () -> Class.forName(member.getName()));
    }
}

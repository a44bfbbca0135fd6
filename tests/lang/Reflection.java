/*
 * @test
 * @summary What reflection reports and does: class shapes, generics, annotations, records, argument conversion,
 *     access and proxies
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @build Reflection
 * @run driver support.Transcript Reflection
 */

/*
 * @test id=stress
 * @summary The same, with forced collections far enough apart for it to finish
 * @requires vm.opt.StressGC != null
 * @library /lib
 * @build Reflection
 * @run driver support.Transcript -XX:StressGC=2000 Reflection
 */

import static support.Transcript.report;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;

@SuppressWarnings("unchecked")
public class Reflection {
    @Retention(RetentionPolicy.RUNTIME)
    @Inherited
    @interface Tag {
        String value() default "none";
        int[] sizes() default {1, 2};
    }
    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Use {
        int value();
    }
    sealed interface Shape permits Circle, Square {}

    record Circle(@Tag("r") double radius, List<@Use(4) String> names) implements Shape {}

    record Square(int side) implements Shape {
        Square {
            if (side < 0) {
                throw new IllegalArgumentException();
            }
        }
    }

    enum Colour {
        RED {
        },

        GREEN
    }

    @Tag("base")
    abstract static class Base<T extends Comparable<T>> {
        protected abstract <E extends Exception> T make(@Tag int a, T... b) throws E;
    }

    static class Impl extends Base<String> implements Cloneable {
        static final int CONSTANT = 1;
        private final long fixed = Long.parseLong("5");
        volatile char letter = 'x';

        @Override
        protected String make(int a, String... b) {
            return a + Arrays.toString(b);
        }

        static String wide(long a, double b, float c, int d) {
            return a + " " + b + " " + c + " " + d;
        }
    }

    private class Inner {}

    interface Service {
        int add(int a, int b);
        void fail(Throwable t) throws IOException;

        default String name() {
            return "default";
        }
    }

    static String shape(Class<?> c) {
        return c.getName() + " simple=" + c.getSimpleName() + " canonical=" + c.getCanonicalName() + " modifiers="
                + c.getModifiers() + " super=" + c.getSuperclass() + " interfaces=" + Arrays.toString(c.getInterfaces())
                + " declaring=" + c.getDeclaringClass() + " host=" + c.getNestHost().getName()
                + " in=" + (c.getEnclosingMethod() == null ? null : c.getEnclosingMethod().getName());
    }

    static List<String> sorted(Object[] items) {
        return Arrays.stream(items).map(String::valueOf).sorted().toList();
    }

    public static void main(String[] args) throws Exception {
        class Local {}

        for (Class<?> c : List.of(int.class, void.class, long[][].class, Inner.class, Inner[].class, Shape.class,
                     Tag.class, Square.class, Local.class, new Object() {}.getClass(), Colour.RED.getClass())) {
            report("class", () -> shape(c));
        }
        report("assignable",
                ()
                        -> Object[].class.isAssignableFrom(int[][].class) + " "
                        + Object[].class.isAssignableFrom(int[].class) + " "
                        + Cloneable[].class.isInstance(new Shape[0][]) + " " + long.class.isAssignableFrom(int.class)
                        + " " + Object.class.isAssignableFrom(Shape.class));
        for (String name :
                List.of("[[I", "[Ljava.lang.String;", "java/lang/String", "int", "[V", "[Ljava.lang.String", "")) {
            report("forName '" + name + "'", () -> Class.forName(name));
        }
        report("permitted",
                () -> sorted(Shape.class.getPermittedSubclasses()) + " " + Impl.class.getPermittedSubclasses());
        report("members", () -> sorted(Reflection.class.getDeclaredClasses()));
        report("methods",
                ()
                        -> sorted(Arrays.stream(Impl.class.getDeclaredMethods())
                                        .map(m -> m + " " + m.isBridge() + " " + m.isVarArgs())
                                        .toArray()));
        report("fields in source order", () -> Arrays.toString(Impl.class.getDeclaredFields()));
        Method make = Base.class.getDeclaredMethod("make", int.class, Comparable[].class);
        report("generic", () -> make.toGenericString() + " | " + Impl.class.getGenericSuperclass());
        report("annotations",
                ()
                        -> Impl.class.getAnnotation(Tag.class).value() + " "
                        + Arrays.toString(((Tag) make.getParameterAnnotations()[0][0]).sizes()));
        report("record components",
                ()
                        -> Arrays.stream(Circle.class.getRecordComponents())
                                .map(c
                                        -> c.getName() + " " + c.getAnnotatedType().toString().replace('$', '.')
                                                + " " + c.getAnnotations().length + " " + c.getAccessor().getName())
                                .toList());
        report("record methods",
                () -> new Circle(-0.0, null) + " " + new Circle(Double.NaN, null).equals(new Circle(Double.NaN, null)));
        report("parameter names", () -> Square.class.getDeclaredConstructors()[0].getParameters()[0].getName());
        Method wide = Impl.class.getDeclaredMethod("wide", long.class, double.class, float.class, int.class);
        for (String when : List.of("cold", "hot")) {
            report(when + " widening", () -> wide.invoke("ignored", 'a', 1.5f, 1L << 20, (byte) -1));
            report(when + " narrowing", () -> wide.invoke(null, 1.0, 1.0, 1f, 1));
            report(when + " null for a primitive", () -> wide.invoke(null, 1, 1, 1, null));
            report(when + " argument count", () -> wide.invoke(null, 1));
            report(when + " virtual", () -> make.invoke(new Impl(), 1, new String[] {"x"}));
            report(when + " null receiver", () -> make.invoke(null, 1, null));
            report(when + " wrong receiver", () -> make.invoke("x", 1, null));
            report(when + " target throws", () -> make.invoke(new Impl(), 1, new Integer[0]));
            for (int i = 0; i < 20_000; i++) {
                wide.invoke(null, i, i, i, i);
                make.invoke(new Impl(), i, null);
            }
        }
        report("new abstract", () -> Base.class.getDeclaredConstructor().newInstance());
        report("constructor throws", () -> Square.class.getDeclaredConstructor(int.class).newInstance(-1));
        report("set final", () -> {
            Impl o = new Impl();
            Field f = Impl.class.getDeclaredField("fixed");
            f.setAccessible(true);
            f.setInt(o, -9);
            return o.fixed;
        });
        report("set static final", () -> {
            Field f = Impl.class.getDeclaredField("CONSTANT");
            f.setAccessible(true);
            f.set(null, 2);
            return "set";
        });
        report("set record field", () -> {
            Field f = Square.class.getDeclaredField("side");
            f.setAccessible(true);
            f.set(new Square(1), 2);
            return "set";
        });
        report("char as double", () -> Impl.class.getDeclaredField("letter").getDouble(new Impl()));
        report("char as short", () -> Impl.class.getDeclaredField("letter").getShort(new Impl()));
        report("closed module", () -> {
            String.class.getDeclaredField("value").setAccessible(true);
            return "opened";
        });
        report("array of arrays", () -> Arrays.deepToString((Object[]) Array.newInstance(char[].class, 2, 1)));
        report("array of void", () -> Array.newInstance(void.class, 1));
        report("256 dimensions", () -> Array.newInstance(int[].class, new int[255]));
        report("negative length of void", () -> Array.newInstance(void.class, 0, -1));
        report("null for an int, out of bounds", () -> {
            Array.set(new int[1], -1, null);
            return "set";
        });
        report("array widening", () -> {
            double[] a = {0};
            Array.set(a, 0, 'A');
            return a[0] + " " + Array.getLong(new byte[] {-2}, 0);
        });
        report("array narrowing", () -> Array.getInt(new long[1], 0));
        report("array element type", () -> {
            Array.set(new String[1], 0, 1);
            return "set";
        });
        report("array index", () -> Array.get(new int[1], 1));
        Service service = (Service) Proxy.newProxyInstance(
                Service.class.getClassLoader(), new Class<?>[] {Service.class}, (p, m, a) -> {
                    if (m.isDefault()) {
                        return InvocationHandler.invokeDefault(p, m, a) + "!";
                    }
                    if (m.getName().equals("fail")) {
                        throw (Throwable) a[0];
                    }
                    return m.getName().equals("add") ? (int) a[0] < 0 ? null : (Object) ((int) a[0] + (int) a[1])
                                                     : "handled " + m.getName();
                });
        report("proxy",
                ()
                        -> service.add(2, 3) + " " + service.name() + " " + service + " "
                        + Proxy.isProxyClass(service.getClass()));
        report("proxy null result", () -> service.add(-1, 0));
        report("proxy wrong result", () -> service.hashCode());
        report("proxy declared", () -> {
            service.fail(new IOException());
            return null;
        });
        report("proxy undeclared", () -> {
            service.fail(new Exception());
            return null;
        });
    }
}

/*
 * @test
 * @summary Optimised operations of the Vector API give what the API's own Java code gives, for each type and shape
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp" & vm.opt.StressGC == null
 * @modules jdk.incubator.vector jdk.compiler
 * @library /lib
 * @run main/othervm/timeout=600 -Xbatch -XX:CompileThreshold=100 VectorOperations 512 64
 * @run main/othervm/timeout=600 -Xbatch -XX:CompileThreshold=100 -XX:UseAVX=2 VectorOperations 256 128
 */

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import support.Check;

/** The API compiles only with constant species and operators, so each operation is written out as a method. */
public class VectorOperations {
    static final int RELEASE = Runtime.version().feature();
    static final int SAMPLES = 12;
    static final int WARM_UP = 400;
    static final List<Class<?>> TYPES =
            List.of(byte.class, short.class, int.class, long.class, float.class, double.class);

    static final String CLASS = """
            import static jdk.incubator.vector.VectorOperators.*;
            import jdk.incubator.vector.*;

            public class $Class {
                static final VectorSpecies<$Box> S = $Vector.SPECIES_$bits;
            %s}
            """;

    /** Products and sums of the lanes of `small` are exact, so their order does not matter. */
    static final String METHOD = """
                public static Object run%d($type[] a, $type[] b, $type[] c, boolean[] flags, int[] order, int n) {
                    $Vector x = $Vector.fromArray(S, a, 0), y = $Vector.fromArray(S, b, 1);
                    $Vector small = $Vector.fromArray(S, c, 2);
                    VectorMask<$Box> m = VectorMask.fromArray(S, flags, 0), k = VectorMask.fromArray(S, flags, 3);
                    $type[] out = new $type[S.length() + 2];
                    %s;
                }
            """;

    static List<String> statements(Class<?> type, int bits) {
        boolean isFloat = type == float.class || type == double.class;
        List<String> values = new ArrayList<>();
        addLanewise(values, isFloat);
        addMasks(values, isFloat);
        addMoves(values);
        addConversions(values, type, bits);
        Stream<String> stores = Stream.of(
                "x.intoArray(out, 1)",
                "x.intoArray(out, 1, m)",
                "x.intoArray(out, 3, S.indexInRange(1, S.length()))",
                "x.intoArray(out, 1, order, 0)",
                "x.intoArray(out, 1, order, 0, m)");
        return Stream.concat(
                values.stream().map(value -> "return " + value),
                stores.map(store -> store + "; return java.util.Arrays.toString(out)")).toList();
    }

    static void add(List<String> values, String form, String operands) {
        Arrays.stream(operands.split(" ")).map(operand -> form.replace("@", operand)).forEach(values::add);
    }

    static void addLanewise(List<String> values, boolean isFloat) {
        add(values, "x.lanewise(@)", "NEG ABS");
        add(values, "x.lanewise(@, y)", "ADD SUB MUL MIN MAX FIRST_NONZERO");
        add(values, "x.lanewise(@, y, m)", "ADD MAX");
        add(values, "small.reduceLanes(@)", "ADD MUL");
        add(values, "x.reduceLanes(@)", "MIN MAX");
        add(values, "small.reduceLanes(@, m)", "ADD MUL MIN MAX");
        add(values, "@", "x.neg().add(b[0]) x.addIndex(1) S.zero() S.broadcast(n) x.lanewise(ABS,m)");
        if (isFloat) {
            add(values, "@", "x.sqrt() x.div(y) x.fma(y,small) x.lanewise(FMA,y,small,m)");
            return;
        }
        add(values, "x.lanewise(@, y)", "AND OR XOR AND_NOT LSHL ASHR LSHR ROL ROR");
        add(values, "x.lanewise(@, n)", "LSHL ASHR LSHR ROL ROR");
        add(values, "x.lanewise(@, 5, m)", "LSHL ASHR LSHR ROL");
        add(values, "x.reduceLanes(@)", "ADD MUL AND OR XOR");
        add(values, "@", "x.not() x.lanewise(ZOMO) x.bitwiseBlend(y,small) x.div(y.or(small.broadcast(1)))");
        if (RELEASE >= 21) {
            add(values, "x.lanewise(@)", "BIT_COUNT LEADING_ZEROS_COUNT TRAILING_ZEROS_COUNT REVERSE REVERSE_BYTES");
        }
        if (RELEASE >= 25) {
            add(values, "x.lanewise(@, y)", "UMIN UMAX SADD SSUB SUADD SUSUB");
        }
    }

    static void addMasks(List<String> values, boolean isFloat) {
        add(values, "x.compare(@, y)", "EQ NE LT LE GT GE");
        add(values, "x.test(@)", isFloat ? "IS_NEGATIVE IS_NAN IS_FINITE" : "IS_NEGATIVE IS_DEFAULT");
        if (!isFloat) {
            add(values, "x.compare(@, y)", RELEASE >= 25 ? "ULT UGE" : "UNSIGNED_LT UNSIGNED_GE");
        }
        add(values, "m.@", "and(k) or(k) not() andNot(k) eq(k) toVector() toLong() indexInRange(n,S.length())");
        add(values, "m.@()", "anyTrue allTrue trueCount firstTrue lastTrue");
        add(values, "@", "x.blend(y,m) x.blend(y,x.lt(y).not()) x.compare(LT,y,m) x.lt(y).toLong()");
        add(values, "@", "VectorMask.fromLong(S,n*0x9e3779b97f4a7c15L) S.maskAll(flags[0]) S.indexInRange(n,40)");
        add(values, "@", "m.laneIsSet(S.length()-1) java.util.Arrays.toString(m.toArray())");
        if (RELEASE >= 21) {
            add(values, "@", "x.compress(m) x.expand(m) m.compress()");
        }
    }

    static void addMoves(List<String> values) {
        add(values, "x.lane(@)", "0 S.length()/2 S.length()-1 n&(S.length()-1)");
        add(values, "x.withLane(@, b[0])", "0 S.length()-1");
        add(values, "x.rearrange(VectorShuffle.fromArray(S, order, 0)@)", ",m ,y .wrapIndexes()");
        add(values, "@", "S.iotaShuffle(n,3,true) S.iotaShuffle(1,1,true).toVector() x.slice(1,y) x.unslice(1)");
        add(values, "@", "small.abs().min(small.broadcast(S.length()-1)).selectFrom(x)");
        add(values, "$Vector.fromArray(S, a, @)", "1,m a.length-1,S.indexInRange(0,1) 1,order,0 1,order,0,m");
    }

    static void addConversions(List<String> values, Class<?> type, int bits) {
        for (Class<?> other : TYPES) {
            String species = vectorOf(other) + ".SPECIES_";
            values.add("x.castShape(" + species + bits + ", 0)");
            values.add("x.castShape(" + species + (bits == 128 ? 256 : 128) + ", 0)");
        }
        add(values, "x.reinterpretShape(IntVector.SPECIES_@, 0)", "64 256");
        values.add("m.cast(S.withLanes(%s.class).withShape(VectorShape.forBitSize(%d)))".formatted(twinOf(type), bits));
    }

    static Class<?> twinOf(Class<?> type) {
        return type == int.class ? float.class : type == double.class ? long.class : type;
    }

    static String capitalized(Class<?> type) {
        return Character.toUpperCase(type.getName().charAt(0)) + type.getName().substring(1);
    }

    static String vectorOf(Class<?> type) {
        return capitalized(type) + "Vector";
    }

    static Path write(Path folder, Class<?> type, int bits) throws Exception {
        StringBuilder methods = new StringBuilder();
        List<String> statements = statements(type, bits);
        for (int index = 0; index < statements.size(); index++) {
            methods.append(METHOD.formatted(index, statements.get(index)));
        }
        String source = CLASS.formatted(methods)
                .replace("$Class", vectorOf(type) + bits)
                .replace("$Vector", vectorOf(type))
                .replace("$Box", type == int.class ? "Integer" : capitalized(type))
                .replace("$type", type.getName())
                .replace("$bits", Integer.toString(bits));
        return Files.writeString(folder.resolve(vectorOf(type) + bits + ".java"), source);
    }

    static Object numbers(Class<?> type, Random random, boolean areSmall) {
        double[] special = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, 1e10, -1e19, 0x1p31, 0x1p63, 1, -1};
        Object array = Array.newInstance(type, 70);
        for (int index = 0; index < 70; index++) {
            boolean isSpecial = random.nextInt(4) == 0;
            long whole = isSpecial ? (long) special[random.nextInt(special.length)] : random.nextLong() >> index;
            double real = isSpecial ? special[random.nextInt(special.length)] : random.nextGaussian() * 1000;
            Number number = areSmall ? (Number) (random.nextInt(4) - 1) : type == long.class ? (Number) whole : real;
            switch (type.getName()) {
                case "byte" -> Array.setByte(array, index, areSmall ? number.byteValue() : (byte) whole);
                case "short" -> Array.setShort(array, index, areSmall ? number.shortValue() : (short) whole);
                case "int" -> Array.setInt(array, index, areSmall ? number.intValue() : (int) whole);
                case "long" -> Array.setLong(array, index, number.longValue());
                case "float" -> Array.setFloat(array, index, number.floatValue());
                default -> Array.setDouble(array, index, number.doubleValue());
            }
        }
        return array;
    }

    static Object[] sample(Class<?> type, int lanes, Random random) {
        boolean[] flags = new boolean[70];
        int share = random.nextInt(5);
        for (int index = 0; index < flags.length; index++) {
            flags[index] = random.nextInt(4) < share;
        }
        int[] order = random.ints(lanes, 0, lanes).toArray();
        Object small = numbers(type, random, true);
        return new Object[] {
            numbers(type, random, false), numbers(type, random, false), small, flags, order, random.nextInt(70)
        };
    }

    static String outcome(MethodHandle operation, Object[] sample) throws Throwable {
        try {
            return String.valueOf((Object) operation.invokeExact(sample));
        } catch (IndexOutOfBoundsException refusal) {
            return refusal.getClass().getName();
        }
    }

    static void check(Class<?> operations, Class<?> type, int bits) throws Throwable {
        Random random = new Random(bits);
        int lanes = bits / (type == byte.class ? 8 : type == short.class ? 16 : sizeOfLarge(type));
        List<Object[]> samples = Stream.generate(() -> sample(type, lanes, random)).limit(SAMPLES).toList();
        List<String> statements = statements(type, bits);
        for (Method method : operations.getDeclaredMethods()) {
            MethodHandle operation = MethodHandles.lookup().unreflect(method).asSpreader(Object[].class, 6);
            List<String> expected = new ArrayList<>();
            for (Object[] sample : samples) {
                expected.add(outcome(operation, sample));
            }
            for (int call = 0; call < WARM_UP && !expected.get(call % SAMPLES).endsWith("Exception"); call++) {
                Object ignored = operation.invokeExact(samples.get(call % SAMPLES));
            }
            String name = operations.getName() + ": " + statements.get(Integer.parseInt(method.getName().substring(3)));
            for (int index = 0; index < SAMPLES; index++) {
                Check.equal(name + " " + expected.get(index), name + " " + outcome(operation, samples.get(index)));
            }
        }
    }

    static int sizeOfLarge(Class<?> type) {
        return type == int.class || type == float.class ? 32 : 64;
    }

    /** The arguments are the sizes of the vectors, in bits. */
    public static void main(String[] args) throws Throwable {
        Path folder = Files.createTempDirectory(Path.of("."), "operations");
        List<String> command = new ArrayList<>(List.of("--add-modules=jdk.incubator.vector"));
        for (String bits : args) {
            for (Class<?> type : TYPES) {
                command.add(write(folder, type, Integer.parseInt(bits)).toString());
            }
        }
        Check.equal(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, command.toArray(String[]::new)));
        try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            for (String bits : args) {
                for (Class<?> type : TYPES) {
                    check(loader.loadClass(vectorOf(type) + bits), type, Integer.parseInt(bits));
                }
            }
        }
    }
}

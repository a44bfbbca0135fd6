/*
 * @test
 * @summary The arithmetic of ML-KEM, ML-DSA and P-256 agrees with plain Java, and refuses short arrays
 * @requires vm.compMode != "Xint" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @requires jdk.version.major >= 25
 * @library /lib
 * @build FieldRoutines
 * @run main/othervm -Xbatch
 *     --add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED
 *     --add-opens=java.base/sun.security.provider=ALL-UNNAMED
 *     --add-opens=java.base/sun.security.util.math.intpoly=ALL-UNNAMED FieldRoutines
 */

/*
 * @test id=narrow
 * @summary The same without AVX-512, and with nothing beyond SSE2
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @requires jdk.version.major >= 25
 * @library /lib
 * @build FieldRoutines
 * @run main/othervm -Xbatch -XX:UseAVX=2
 *     --add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED
 *     --add-opens=java.base/sun.security.provider=ALL-UNNAMED
 *     --add-opens=java.base/sun.security.util.math.intpoly=ALL-UNNAMED FieldRoutines
 * @run main/othervm -Xbatch -XX:-UseCPUFeatures
 *     --add-opens=java.base/com.sun.crypto.provider=ALL-UNNAMED
 *     --add-opens=java.base/sun.security.provider=ALL-UNNAMED
 *     --add-opens=java.base/sun.security.util.math.intpoly=ALL-UNNAMED FieldRoutines
 */

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Supplier;
import support.Check;

public class FieldRoutines {
    static final int ROUNDS = 12_000;
    static final int DEGREE = 256;
    static final Random RANDOM = new Random(1);

    static Method method(String className, String name) throws Exception {
        Method[] methods = Class.forName(className).getDeclaredMethods();
        Method method = Arrays.stream(methods).filter(it -> it.getName().equals(name)).findFirst().orElseThrow();
        method.setAccessible(true);
        return method;
    }

    static Object copy(Object argument) {
        if (argument instanceof short[] shorts) {
            return shorts.clone();
        }
        if (argument instanceof int[] ints) {
            return ints.clone();
        }
        return argument instanceof long[] longs ? longs.clone() : argument;
    }

    /** The library has each step a second time, with a name that no intrinsic replaces. */
    static void compare(String className, String name, Supplier<Object[]> operands) throws Exception {
        Method intrinsic = method(className, name);
        Method plain = method(className, name + "Java");
        for (int round = 0; round < ROUNDS; round++) {
            Object[] actual = operands.get();
            Object[] expected = Arrays.stream(actual).map(FieldRoutines::copy).toArray();
            Check.equal(1, intrinsic.invoke(null, Arrays.copyOf(actual, intrinsic.getParameterCount())));
            plain.invoke(null, expected);
            Check.that(Arrays.deepEquals(expected, actual), name + " agrees");
        }
        Object[] tooShort = Arrays.copyOf(operands.get(), intrinsic.getParameterCount());
        tooShort[0] = java.lang.reflect.Array.newInstance(tooShort[0].getClass().componentType(), 24);
        Throwable thrown = Check.thrown(InvocationTargetException.class, () -> intrinsic.invoke(null, tooShort));
        Check.that(thrown.getCause() instanceof IndexOutOfBoundsException, name + " refuses a short array");
    }

    static short[] shorts() {
        short[] coefficients = new short[DEGREE];
        for (int i = 0; i < DEGREE; i++) {
            coefficients[i] = (short) RANDOM.nextInt(-3329, 3330);
        }
        return coefficients;
    }

    static int[] ints() {
        return RANDOM.ints(DEGREE, -8_380_417, 8_380_418).toArray();
    }

    static void lattices() throws Exception {
        String kem = "com.sun.crypto.provider.ML_KEM";
        compare(kem, "implKyberNtt", () -> new Object[] {shorts()});
        compare(kem, "implKyberInverseNtt", () -> new Object[] {shorts()});
        compare(kem, "implKyberBarrettReduce", () -> new Object[] {shorts()});
        compare(kem, "implKyberNttMult", () -> new Object[] {shorts(), shorts(), shorts()});
        String dsa = "sun.security.provider.ML_DSA";
        compare(dsa, "implDilithiumAlmostNtt", () -> new Object[] {ints()});
        compare(dsa, "implDilithiumAlmostInverseNtt", () -> new Object[] {ints()});
        compare(dsa, "implDilithiumNttMult", () -> new Object[] {ints(), ints(), ints()});
        compare(dsa, "implDilithiumMontMulByConstant", () -> new Object[] {ints(), ints()[0]});
        compare("sun.security.provider.SHA3Parallel", "doubleKeccak", () -> new Object[] {lanes(), lanes()});
    }

    static long[] lanes() {
        return RANDOM.longs(25).toArray();
    }

    static long[] limbs(BigInteger number) {
        long[] limbs = new long[5];
        Arrays.setAll(limbs, index -> number.shiftRight(52 * index).longValue() & (1L << 52) - 1);
        return limbs;
    }

    static BigInteger residue(BigInteger modulus) {
        BigInteger number = new BigInteger(RANDOM.nextBoolean() ? 256 : RANDOM.nextInt(256), RANDOM);
        return (RANDOM.nextBoolean() ? number : number.negate()).mod(modulus);
    }

    static void curve() throws Exception {
        Method multiply = method("sun.security.util.math.intpoly.MontgomeryIntegerPolynomialP256", "mult");
        Object field = multiply.getDeclaringClass().getField("ONE").get(null);
        BigInteger modulus = (BigInteger) multiply.getDeclaringClass().getField("MODULUS").get(null);
        BigInteger inverse = BigInteger.ONE.shiftLeft(260).modInverse(modulus);
        for (int round = 0; round < 5 * ROUNDS; round++) {
            BigInteger a = residue(modulus);
            BigInteger b = residue(modulus);
            long[] inPlace = limbs(a);
            multiply.invoke(field, inPlace, limbs(b), inPlace);
            Check.that(Arrays.equals(limbs(a.multiply(b).multiply(inverse).mod(modulus)), inPlace), "products agree");
        }
    }

    public static void main(String[] args) throws Exception {
        lattices();
        curve();
    }
}

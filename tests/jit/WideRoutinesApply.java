/*
 * @test
 * @summary What CryptoRoutines, ArrayRoutines, FieldRoutines and LocksAndReferents check really is expanded as
 *     intrinsics
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @build Routines RoutinesApply CryptoRoutines ArrayRoutines FieldRoutines LocksAndReferents
 * @run driver WideRoutinesApply
 */

import java.util.stream.Stream;

public class WideRoutinesApply {
    static final int RELEASE = Runtime.version().feature();

    static Stream<String> since(int release, String... intrinsics) {
        return RELEASE >= release ? Stream.of(intrinsics) : Stream.empty();
    }

    static String open(String name) {
        return "--add-opens=java.base/" + name + "=ALL-UNNAMED";
    }

    public static void main(String[] args) throws Exception {
        Stream<String> crypto = Stream.of(
                "CRC32 update",
                "Adler32 update",
                "MD5 implCompress0",
                "ElectronicCodeBook implECBEncrypt aes avx2",
                "ElectronicCodeBook implECBDecrypt aes avx2");
        crypto = Stream.concat(crypto, since(21, "ChaCha20Cipher implChaCha20Block", "Poly1305 processMultipleBlocks"));
        crypto = Stream.concat(crypto, since(25, "SHA3 keccak"));
        RoutinesApply.check(crypto.toArray(String[]::new), "CryptoRoutines");

        Stream<String> arrays = Stream.of(
                "StringLatin1 compareToUTF16",
                "StringUTF16 compareToLatin1",
                "Arrays hashCode avx2",
                "BigInteger shiftLeftImplWorker",
                "BigInteger shiftRightImplWorker",
                "Unsafe copySwapMemory0");
        arrays = Stream.concat(arrays, since(25, "DualPivotQuicksort sort", "DualPivotQuicksort partition"));
        RoutinesApply.check(arrays.toArray(String[]::new), "ArrayRoutines");

        String[] natives = {"Thread holdsLock", "Reference clear0"};
        RoutinesApply.check(natives, "LocksAndReferents");

        if (RELEASE >= 25) {
            String[] fields = {
                "ML_KEM implKyberNtt",
                "ML_KEM implKyberInverseNtt",
                "ML_KEM implKyberBarrettReduce",
                "ML_KEM implKyberNttMult",
                "ML_DSA implDilithiumAlmostNtt",
                "ML_DSA implDilithiumAlmostInverseNtt",
                "ML_DSA implDilithiumNttMult",
                "ML_DSA implDilithiumMontMulByConstant",
                "SHA3Parallel doubleKeccak",
                "MontgomeryIntegerPolynomialP256 mult",
            };
            RoutinesApply.check(
                    fields,
                    open("com.sun.crypto.provider"),
                    open("sun.security.provider"),
                    open("sun.security.util.math.intpoly"),
                    "FieldRoutines");
        }
    }
}

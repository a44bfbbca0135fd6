/*
 * @test
 * @summary What Routines compares with bytecode really is expanded as intrinsics
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @build Routines
 * @run driver RoutinesApply
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

public class RoutinesApply {
    /** Each is a class and a method, and then what the processor must have. */
    static final String[] INTRINSICS = {
        "CRC32 updateBytes0",
        "CRC32 updateByteBuffer0",
        "CRC32C updateBytes",
        "CRC32C updateDirectByteBuffer",
        "Adler32 updateBytes",
        "Adler32 updateByteBuffer",
        "SHA implCompress0 sha_ni",
        "SHA2 implCompress0 sha_ni avx2",
        "SHA5 implCompress0",
        "AESCrypt implEncryptBlock aes avx2",
        "AESCrypt implDecryptBlock aes avx2",
        "CipherBlockChaining implEncrypt aes avx2",
        "CipherBlockChaining implDecrypt aes avx2",
        "CounterMode implCrypt aes avx2",
        "GHASH processBlocks pclmulqdq avx2",
        "BigInteger implMultiplyToLen",
        "BigInteger implSquareToLen",
        "BigInteger implMulAdd",
        "BigInteger implMontgomeryMultiply",
        "BigInteger implMontgomerySquare",
        "Base64$Encoder encodeBlock",
        "Base64$Decoder decodeBlock",
        "StringLatin1 hashCode",
        "StringUTF16 hashCode",
        "StringUTF16 indexOf",
        "StringUTF16 indexOfLatin1",
        "StringUTF16 getChars",
        "StringUTF16 toBytes",
        "StringUTF16 compareTo avx2",
        "StringCoding implEncodeISOArray avx2",
        "StringCoding implEncodeAsciiArray avx2",
        "ISO_8859_1$Encoder implEncodeISOArray avx2",
    };

    public static void main(String[] args) throws Exception {
        check(INTRINSICS, "Routines");
    }

    /** The command is any VM flags, and then the program's class. */
    static void check(String[] intrinsics, String... command) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-Xbatch", "-XX:+PrintInlining"));
        arguments.addAll(List.of(command));
        List<String> features = List.of(Files.readString(Path.of("/proc/cpuinfo")).split("\\s+"));
        String report = Child.java(arguments.toArray(String[]::new)).run().exits(0).out;
        List<List<String>> expanded = report.lines()
                .filter(line -> line.contains("intrinsic"))
                .map(line -> List.of(line.split("[^\\w$]+")))
                .toList();

        List<String> missing = new ArrayList<>();
        for (String intrinsic : intrinsics) {
            List<String> words = List.of(intrinsic.split(" "));
            boolean isPossible = features.containsAll(words.subList(2, words.size()));
            if (isPossible && expanded.stream().noneMatch(line -> line.containsAll(words.subList(0, 2)))) {
                missing.add(intrinsic);
            }
        }
        Check.equal(List.of(), missing);
    }
}

/*
 * @test
 * @summary Checksums, digests, ciphers, big numbers and text give the same results cold and hot, at
 *     every length and offset
 * @requires vm.compMode != "Xint" & vm.opt.StressGC == null
 * @library /lib
 * @build Routines
 * @run driver support.Transcript -Xbatch Routines
 */

/*
 * @test id=sse2
 * @summary The same on a processor with nothing beyond SSE2
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @build Routines
 * @run driver support.Transcript -Xbatch -XX:-UseCPUFeatures Routines
 */

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Routines {
    interface Round {
        int run(Random random) throws Exception;
    }

    /** The first lap runs mostly as bytecode, and the last as intrinsics. */
    static void check(String name, int rounds, Round round) throws Exception {
        int[] laps = new int[3];
        for (int lap = 0; lap < laps.length; lap++) {
            Random random = new Random(1);
            for (int i = 0; i < rounds; i++) {
                laps[lap] = laps[lap] * 31 + round.run(random);
            }
        }
        System.out.println(name + ": " + Arrays.toString(laps));
    }

    static byte[] bytes(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static SecretKeySpec key(Random random) {
        return new SecretKeySpec(bytes(random, 16 + 8 * random.nextInt(3)), "AES");
    }

    /** Few different characters, so that searches come close to a match. */
    static String letters(Random random, int length, String alphabet) {
        char[] letters = new char[length];
        for (int i = 0; i < length; i++) {
            letters[i] = alphabet.charAt(random.nextInt(alphabet.length()));
        }
        return new String(letters);
    }

    static void checksums() throws Exception {
        ByteBuffer direct = ByteBuffer.allocateDirect(300);
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            check(sum.getClass().getSimpleName(), 4000, random -> {
                byte[] data = bytes(random, 300);
                int from = random.nextInt(9);
                sum.reset();
                sum.update(data, from, random.nextInt(290));
                sum.update(direct.clear().put(data).position(from).limit(from + random.nextInt(290)));
                return (int) sum.getValue();
            });
        }
    }

    static void digests() throws Exception {
        for (String name : List.of("SHA-1", "SHA-256", "SHA-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            check(name, 3000, random -> {
                digest.update(bytes(random, 300), random.nextInt(9), random.nextInt(290));
                return Arrays.hashCode(digest.digest());
            });
        }
    }

    static int direction(Random random) {
        return random.nextBoolean() ? Cipher.ENCRYPT_MODE : Cipher.DECRYPT_MODE;
    }

    static void ciphers() throws Exception {
        Cipher blocks = Cipher.getInstance("AES/ECB/NoPadding");
        check("AES", 3000, random -> {
            blocks.init(direction(random), key(random));
            return Arrays.hashCode(blocks.doFinal(bytes(random, 80), random.nextInt(9), 64));
        });

        Cipher chained = Cipher.getInstance("AES/CBC/NoPadding");
        check("CBC", 3000, random -> {
            chained.init(direction(random), key(random), new IvParameterSpec(bytes(random, 16)));
            byte[] data = bytes(random, 200);
            int hash = Arrays.hashCode(chained.update(data, random.nextInt(9), 16 * random.nextInt(12)));
            chained.doFinal(data, 3, 16 * random.nextInt(12), data, 3);
            return hash + Arrays.hashCode(data);
        });

        Cipher counting = Cipher.getInstance("AES/CTR/NoPadding");
        check("CTR", 3000, random -> {
            // The counter soon carries into each of its bytes.
            byte[] counter = bytes(random, 16);
            Arrays.fill(counter, random.nextInt(16), 15, (byte) -1);
            counter[15] |= (byte) 0xf0;
            counting.init(Cipher.ENCRYPT_MODE, key(random), new IvParameterSpec(counter));
            byte[] data = bytes(random, 200);
            int hash = Arrays.hashCode(counting.update(data, random.nextInt(9), random.nextInt(40)));
            counting.doFinal(data, 5, random.nextInt(190), data, 5);
            return hash + Arrays.hashCode(data);
        });

        Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
        check("GCM", 3000, random -> {
            gcm.init(Cipher.ENCRYPT_MODE, key(random), new GCMParameterSpec(128, bytes(random, 12)));
            gcm.updateAAD(bytes(random, random.nextInt(40)));
            return Arrays.hashCode(gcm.doFinal(bytes(random, random.nextInt(200))));
        });
    }

    /** A number that fills its words makes products overflow. */
    static BigInteger number(Random random, int bits) {
        BigInteger full = BigInteger.ONE.shiftLeft(bits).subtract(new BigInteger(20, random));
        return (random.nextBoolean() ? full : new BigInteger(bits, random)).setBit(0);
    }

    static void bigNumbers() throws Exception {
        check("products", 4000, random -> {
            BigInteger factor = number(random, 32 * (1 + random.nextInt(75)));
            BigInteger other = number(random, 32 * (1 + random.nextInt(40)));
            return Objects.hash(factor.multiply(other), factor.multiply(factor), other.pow(2));
        });
        check("modPow", 200, random -> {
            int bits = 32 * (1 + random.nextInt(20));
            return new BigInteger(bits, random).modPow(new BigInteger(100, random), number(random, bits)).hashCode();
        });
    }

    static void base64() throws Exception {
        var encoders = List.of(Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder());
        var decoders = List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder());
        check("Base64", 5000, random -> {
            int kind = random.nextInt(3);
            byte[] text = encoders.get(kind).encode(bytes(random, 1 + random.nextInt(200)));
            if (random.nextInt(4) == 0) {
                text[random.nextInt(text.length)] = (byte) random.nextInt();
            }
            byte[] data = new byte[210];
            try {
                int length = decoders.get(kind).decode(text, data);
                return Objects.hash(Arrays.hashCode(text), length, Arrays.hashCode(decoders.get(kind).decode(text)));
            } catch (IllegalArgumentException e) {
                return Objects.hash(e.getMessage(), Arrays.hashCode(data));
            }
        });
    }

    static void text() throws Exception {
        check("UTF-16 search", 5000, random -> {
            String text = letters(random, 6 + random.nextInt(90), "a\u00e9\u01e9");
            String narrow = letters(random, 1 + random.nextInt(5), "a\u00e9");
            String wide = letters(random, random.nextInt(5), "a\u00e9") + '\u01e9';
            int from = random.nextInt(text.length());
            return Objects.hash(
                    text.indexOf(narrow), text.indexOf(wide), text.indexOf(narrow, from), text.indexOf(wide, from));
        });
        check("UTF-16 comparison", 5000, random -> {
            String start = letters(random, random.nextInt(40), "\u0100\uff00");
            String text = start + letters(random, random.nextInt(3), "\u0101\u0201\uff01");
            String other = start + letters(random, random.nextInt(3), "\u0101\u0201\uff01");
            char[] part = new char[50];
            text.getChars(random.nextInt(text.length() + 1), text.length(), part, random.nextInt(8));
            return Objects.hash(text, text.compareTo(other), new String(part, random.nextInt(9), 40));
        });
        for (Charset charset : List.of(StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII)) {
            CharsetEncoder encoder = charset.newEncoder();
            check(charset.name(), 5000, random -> {
                String text = letters(random, random.nextInt(40), "a\u007f") + letters(random, 9, "b\u0080\u0100");
                ByteBuffer coded = ByteBuffer.allocate(10 + random.nextInt(40));
                encoder.reset().encode(CharBuffer.wrap(text.toCharArray()), coded, true);
                return Objects.hash(text, coded.flip(), Arrays.hashCode(text.getBytes(charset)));
            });
        }
    }

    public static void main(String[] args) throws Exception {
        checksums();
        digests();
        ciphers();
        bigNumbers();
        base64();
        text();
    }
}

/*
 * @test
 * @summary Checksums, digests, ciphers and Base64 give the same results cold and hot, on data that fills the
 *     widest vectors and leaves any remainder
 * @requires vm.compMode != "Xint" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @build Routines CryptoRoutines
 * @run driver support.Transcript -Xbatch CryptoRoutines
 */

/*
 * @test id=narrow
 * @summary The same without AVX-512, and with nothing beyond SSE2
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @library /lib
 * @build Routines CryptoRoutines
 * @run driver support.Transcript -Xbatch -XX:UseAVX=2 CryptoRoutines
 * @run driver support.Transcript -Xbatch -XX:-UseCPUFeatures CryptoRoutines
 */

import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class CryptoRoutines {
    /** Now and then all bits are set, which makes every carry happen. */
    static byte[] message(Random random, int longest) {
        byte[] message = Routines.bytes(random, random.nextInt(longest));
        if (random.nextInt(8) == 0) {
            Arrays.fill(message, (byte) -1);
        }
        return message;
    }

    static void checksums() throws Exception {
        Routines.check("CRC32C", 4000, random -> {
            Checksum sum = new CRC32C();
            byte[] data = message(random, 1200);
            int split = random.nextInt(data.length + 1);
            sum.update(data, 0, split);
            sum.update(data, split, data.length - split);
            return (int) sum.getValue();
        });
        for (Checksum sum : List.of(new CRC32(), new Adler32())) {
            Routines.check(sum.getClass().getSimpleName() + " by bytes", 400, random -> {
                sum.reset();
                for (int i = 0; i < 1000; i++) {
                    sum.update(random.nextInt());
                }
                return (int) sum.getValue();
            });
        }
    }

    static void digests() throws Exception {
        for (String name : List.of("MD5", "SHA3-256", "SHA3-512")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            Routines.check(name, 3000, random -> {
                digest.update(Routines.bytes(random, 500), random.nextInt(9), random.nextInt(490));
                return Arrays.hashCode(digest.digest());
            });
        }
    }

    /** Passes the data in two parts, in place or not. */
    static int inTwoParts(Cipher cipher, byte[] data, Random random) throws GeneralSecurityException {
        int split = random.nextInt(data.length + 1);
        byte[] input = Arrays.copyOf(data, data.length + 32);
        byte[] output = random.nextBoolean() ? input : new byte[input.length];
        int written = cipher.update(input, 0, split, output, 0);
        written += cipher.doFinal(input, split, data.length - split, output, written);
        return Arrays.hashCode(Arrays.copyOf(output, written));
    }

    static void aes() throws Exception {
        Cipher blocks = Cipher.getInstance("AES/ECB/NoPadding");
        Routines.check("ECB", 4000, random -> {
            blocks.init(Routines.direction(random), Routines.key(random));
            return inTwoParts(blocks, Routines.bytes(random, 16 * random.nextInt(90)), random);
        });
        Cipher chained = Cipher.getInstance("AES/CBC/NoPadding");
        Routines.check("CBC", 4000, random -> {
            IvParameterSpec start = new IvParameterSpec(Routines.bytes(random, 16));
            chained.init(Routines.direction(random), Routines.key(random), start);
            return inTwoParts(chained, Routines.bytes(random, 16 * random.nextInt(90)), random);
        });
        Cipher counting = Cipher.getInstance("AES/CTR/NoPadding");
        Routines.check("CTR", 4000, random -> {
            // The counter soon carries, into any of its bytes or out of all.
            byte[] counter = Routines.bytes(random, 16);
            Arrays.fill(counter, random.nextInt(16), 15, (byte) -1);
            counting.init(Cipher.ENCRYPT_MODE, Routines.key(random), new IvParameterSpec(counter));
            return inTwoParts(counting, message(random, 1500), random);
        });
        Cipher galois = Cipher.getInstance("AES/GCM/NoPadding");
        Routines.check("GCM", 3000, random -> {
            GCMParameterSpec nonce = new GCMParameterSpec(128, Routines.bytes(random, 12));
            galois.init(Cipher.ENCRYPT_MODE, Routines.key(random), nonce);
            galois.updateAAD(message(random, 600));
            return Arrays.hashCode(galois.doFinal(message(random, 1500)));
        });
    }

    static SecretKeySpec chaChaKey(Random random) {
        return new SecretKeySpec(Routines.bytes(random, 32), "ChaCha20");
    }

    static void chaCha() throws Exception {
        Cipher stream = Cipher.getInstance("ChaCha20");
        Routines.check("ChaCha20", 4000, random -> {
            int counter = random.nextInt(60) - 40;
            ChaCha20ParameterSpec nonce = new ChaCha20ParameterSpec(Routines.bytes(random, 12), counter);
            stream.init(Cipher.ENCRYPT_MODE, chaChaKey(random), nonce);
            return inTwoParts(stream, message(random, 2500), random);
        });
        Cipher sealing = Cipher.getInstance("ChaCha20-Poly1305");
        Routines.check("ChaCha20-Poly1305", 4000, random -> {
            sealing.init(Cipher.ENCRYPT_MODE, chaChaKey(random), new IvParameterSpec(Routines.bytes(random, 12)));
            sealing.updateAAD(message(random, 700));
            return inTwoParts(sealing, message(random, 1500), random);
        });
    }

    static BigInteger number(Random random, int bits) {
        BigInteger number = new BigInteger(bits, random).setBit(bits - 1);
        return random.nextBoolean() ? number : BigInteger.ONE.shiftLeft(bits).subtract(number.shiftRight(bits - 60));
    }

    static void powers() throws Exception {
        Routines.check("modPow", 2500, random -> {
            int bits = 64 * (2 + random.nextInt(random.nextInt(4) == 0 ? 70 : 34)) - random.nextInt(2) * 27;
            BigInteger modulus = number(random, bits).setBit(0);
            return number(random, bits).modPow(BigInteger.valueOf(random.nextInt(1 << 12)), modulus).hashCode();
        });
    }

    static void base64(String name, Base64.Encoder encoder, Base64.Decoder decoder) throws Exception {
        Routines.check(name, 8000, random -> {
            byte[] text = encoder.encode(message(random, 300));
            int hash = Arrays.hashCode(text);
            if (text.length > 0 && random.nextBoolean()) {
                text[random.nextInt(text.length)] = (byte) random.nextInt();
            }
            try {
                return hash + Arrays.hashCode(decoder.decode(text));
            } catch (IllegalArgumentException refused) {
                return hash;
            }
        });
    }

    public static void main(String[] args) throws Exception {
        checksums();
        digests();
        aes();
        chaCha();
        powers();
        base64("Base64", Base64.getEncoder(), Base64.getDecoder());
        base64("Base64 for URLs", Base64.getUrlEncoder(), Base64.getUrlDecoder());
        base64("Base64 for MIME", Base64.getMimeEncoder(), Base64.getMimeDecoder());
    }
}

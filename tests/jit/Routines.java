/*
 * @test
 * @summary Checksums, digests, ciphers and modular powers give the same results cold and hot, at
 *     every length and offset
 * @library /lib
 * @build Routines
 * @run driver support.Transcript -Xbatch Routines
 */

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.CRC32C;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Routines {
    interface Round {
        int run(Random random) throws Exception;
    }

    /** The first lap runs mostly as bytecode, and the last as intrinsics. */
    static void check(String name, int rounds, Round round) throws Exception {
        int[] laps = new int[4];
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

    public static void main(String[] args) throws Exception {
        ByteBuffer direct = ByteBuffer.allocateDirect(100);
        check("CRC-32C", 5000, random -> {
            byte[] data = bytes(random, 100);
            int from = random.nextInt(9);
            CRC32C crc = new CRC32C();
            crc.update(data, from, random.nextInt(90));
            crc.update(direct.clear().put(data).position(from).limit(from + random.nextInt(90)));
            return (int) crc.getValue();
        });

        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        check("SHA-256", 5000, random -> {
            digest.update(bytes(random, 300), random.nextInt(9), random.nextInt(290));
            return Arrays.hashCode(digest.digest());
        });

        Cipher blocks = Cipher.getInstance("AES/ECB/NoPadding");
        check("AES", 3000, random -> {
            blocks.init(random.nextBoolean() ? Cipher.ENCRYPT_MODE : Cipher.DECRYPT_MODE, key(random));
            return Arrays.hashCode(blocks.doFinal(bytes(random, 80), random.nextInt(9), 64));
        });

        Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
        check("GCM", 3000, random -> {
            gcm.init(Cipher.ENCRYPT_MODE, key(random), new GCMParameterSpec(128, bytes(random, 12)));
            gcm.updateAAD(bytes(random, random.nextInt(40)));
            return Arrays.hashCode(gcm.doFinal(bytes(random, random.nextInt(200))));
        });

        check("modPow", 400, random -> {
            int bits = 32 * (1 + random.nextInt(20));
            // A modulus that fills its words makes products overflow.
            BigInteger full = BigInteger.ONE.shiftLeft(bits).subtract(new BigInteger(20, random));
            BigInteger modulus = (random.nextBoolean() ? full : new BigInteger(bits, random)).setBit(0);
            return new BigInteger(bits, random).modPow(new BigInteger(100, random), modulus).hashCode();
        });
    }
}

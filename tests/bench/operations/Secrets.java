import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.Signature;
import java.security.spec.ECGenParameterSpec;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** Cryptography and checksums of short messages, with fresh keys, and on the less common curves. */
public class Secrets {

    private static final int COUNT = 32;
    private static byte[] bytes = Inputs.bytes(4096);
    private static MessageDigest sha256 = Inputs.make(() -> MessageDigest.getInstance("SHA-256"));
    private static MessageDigest sha512 = Inputs.make(() -> MessageDigest.getInstance("SHA-512"));
    private static Mac mac = Inputs.make(() -> Mac.getInstance("HmacSHA256"));
    private static Cipher gcm = Inputs.make(() -> Cipher.getInstance("AES/GCM/NoPadding"));
    private static Cipher cbc = Inputs.make(() -> Cipher.getInstance("AES/CBC/PKCS5Padding"));
    private static Cipher feedback = Inputs.make(() -> Cipher.getInstance("AES/CFB/NoPadding"));
    private static Cipher chaCha = Inputs.make(() -> Cipher.getInstance("ChaCha20-Poly1305"));
    private static SecretKeySpec key = new SecretKeySpec(bytes, 0, 32, "AES");
    private static KeyPair p256 = Inputs.make(() -> keysOn("secp256r1"));
    private static KeyPair p384 = Inputs.make(() -> keysOn("secp384r1"));
    private static KeyPair edwards = Inputs.make(() -> KeyPairGenerator.getInstance("Ed25519").generateKeyPair());

    public static void main(String[] args) throws Exception {
        Operations.time(Secrets.class, args);
    }

    static long shortDigests() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sha256.update(bytes, i, 40);
            sha512.update(bytes, i, 40);
            sum += sha256.digest()[0] + sha512.digest()[0];
        }
        return sum;
    }

    static long shortMacs() throws Exception {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            mac.init(key);
            mac.update(bytes, i, 100);
            sum += mac.doFinal()[0];
        }
        return sum;
    }

    static long shortGcmRecords() throws Exception {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            gcm.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, bytes, i, 12));
            sum += gcm.doFinal(bytes, 0, 100)[0];
        }
        return sum;
    }

    static long shortChaChaRecords() throws Exception {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            chaCha.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(bytes, i, 12));
            sum += chaCha.doFinal(bytes, 0, 100)[0];
        }
        return sum;
    }

    static long freshAesKeys() throws Exception {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            cbc.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes, i, 16, "AES"), new IvParameterSpec(bytes, 0, 16));
            sum += cbc.doFinal(bytes, 0, 20)[0];
        }
        return sum;
    }

    static long singleAesBlocks() throws Exception {
        feedback.init(Cipher.ENCRYPT_MODE, key, new IvParameterSpec(bytes, 0, 16));
        return feedback.doFinal(bytes)[4000];
    }

    static long shortCrc32() {
        return checksums(new CRC32());
    }

    static long shortCrc32c() {
        return checksums(new CRC32C());
    }

    static long shortAdler32() {
        return checksums(new Adler32());
    }

    static long agreeOnP256() throws Exception {
        KeyAgreement agreement = KeyAgreement.getInstance("ECDH");
        agreement.init(p256.getPrivate());
        agreement.doPhase(p256.getPublic(), true);
        return agreement.generateSecret().length;
    }

    static long signOnP384() throws Exception {
        return signAndVerify("SHA384withECDSA", p384);
    }

    static long signOnEd25519() throws Exception {
        return signAndVerify("Ed25519", edwards);
    }

    private static long checksums(Checksum checksum) {
        for (int i = 0; i < 200; i++) {
            checksum.update(bytes, i, 8 + (i & 31));
        }
        return checksum.getValue();
    }

    private static KeyPair keysOn(String curve) throws Exception {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec(curve));
        return generator.generateKeyPair();
    }

    private static long signAndVerify(String algorithm, KeyPair keys) throws Exception {
        Signature signature = Signature.getInstance(algorithm);
        signature.initSign(keys.getPrivate());
        signature.update(bytes);
        byte[] signed = signature.sign();
        signature.initVerify(keys.getPublic());
        signature.update(bytes);
        return signature.verify(signed) ? 1 : 0;
    }
}

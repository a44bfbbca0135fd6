import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.util.Random;

/** Methods that are newer than JDK 17. */
public class Additions {

    private static final int COUNT = 500;
    private static long[] longs = new Random(1).longs(COUNT + 1).toArray();
    private static MemorySegment segment = Arena.ofAuto().allocate(4096);
    private static MemorySegment heap = MemorySegment.ofArray(Inputs.bytes(4096));
    private static KeyPairGenerator lattice = Inputs.make(() -> KeyPairGenerator.getInstance("ML-DSA"));
    private static KeyPair keys = lattice.generateKeyPair();

    public static void main(String[] args) throws Exception {
        Operations.time(Additions.class, args);
    }

    static long unsignedMultiplyHigh() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Math.unsignedMultiplyHigh(longs[i], longs[i + 1]);
        }
        return sum;
    }

    static long clamp() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Math.clamp(longs[i], -1000, 1000);
        }
        return sum;
    }

    static long fillShortSlices() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += segment.asSlice(i, 40 + (i & 31)).fill((byte) i).byteSize();
        }
        return sum;
    }

    static long copyShortSlices() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            MemorySegment.copy(heap, i, segment, i, 70 + (i & 31));
            sum += i;
        }
        return sum;
    }

    static long nativeStrings() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            segment.setString(0, "a short path");
            sum += segment.getString(0).length();
        }
        return sum;
    }

    static long mlDsaKeys() {
        return lattice.generateKeyPair().getPublic().getEncoded().length;
    }

    static long mlDsaSign() throws Exception {
        Signature signature = Signature.getInstance("ML-DSA");
        signature.initSign(keys.getPrivate());
        return signature.sign().length;
    }
}

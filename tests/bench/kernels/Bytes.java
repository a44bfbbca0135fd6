import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.CRC32C;

/** Library code that a VM replaces with tuned machine code: buffers, digests and big numbers. */
public class Bytes {

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    public static void main(String[] args) throws Exception {
        ByteBuffer direct = ByteBuffer.allocateDirect(1 << 16);
        BigInteger modulus = BigInteger.ONE.shiftLeft(1279).subtract(BigInteger.ONE);
        Laps.run(args, () -> {
            byte[] block = new byte[direct.capacity()];
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            CRC32C crc = new CRC32C();
            long check = 0;
            for (int round = 0; round < 1_500; round++) {
                for (direct.clear(); direct.hasRemaining(); ) {
                    direct.putInt(direct.position() * round);
                }
                direct.flip().get(block);
                for (int i = 0; i < block.length; i += 8) {
                    check = Long.rotateLeft(check, 5) ^ (long) LONGS.get(block, i);
                }
                crc.update(block);
                check += Arrays.mismatch(block, block.clone());
                if (round % 8 == 0) {
                    digest.update(Base64.getEncoder().encode(block));
                }
            }
            BigInteger number = new BigInteger(1, digest.digest());
            for (int i = 0; i < 40; i++) {
                number = number.modPow(modulus.shiftRight(i + 1), modulus).add(BigInteger.TWO);
            }
            return check + " " + crc.getValue() + " " + number.intValue();
        });
    }
}

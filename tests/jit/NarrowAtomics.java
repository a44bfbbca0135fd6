/*
 * @test
 * @summary Atomic updates of bytes and shorts give their old values with sign, and leave the neighbours alone
 * @library /lib
 * @run main/othervm -Xbatch NarrowAtomics
 */

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import support.Check;

public class NarrowAtomics {
    static final VarHandle BYTES = MethodHandles.arrayElementVarHandle(byte[].class);
    static final VarHandle SHORTS = MethodHandles.arrayElementVarHandle(short[].class);

    static void update(int round) {
        byte[] bytes = {1, (byte) round, 3};
        short[] shorts = {1, (short) (round * 9), 3};
        Check.equal((byte) round, (byte) BYTES.getAndAdd(bytes, 1, (byte) 200));
        Check.equal((byte) (round + 200), (byte) BYTES.compareAndExchange(bytes, 1, (byte) (round + 200), (byte) -2));
        Check.equal(-2, (byte) BYTES.getAndSet(bytes, 1, (byte) 7));
        Check.that(!BYTES.compareAndSet(bytes, 1, (byte) 8, (byte) 9), "a wrong expectation fails");
        Check.equal((short) (round * 9), (short) SHORTS.getAndSet(shorts, 1, (short) -5));
        Check.that(SHORTS.compareAndSet(shorts, 1, (short) -5, (short) 4), "a negative short is found");
        Check.equal(1731, bytes[0] * 1000 + bytes[1] * 100 + bytes[2] * 10 + shorts[0]);
        Check.equal(43, shorts[1] * 10 + shorts[2]);
    }

    public static void main(String[] args) {
        for (int round = 0; round < 20_000; round++) {
            update(round);
        }
    }
}

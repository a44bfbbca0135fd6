/*
 * @test
 * @summary Contended fields are kept apart by groups, in an application only on request
 * @modules java.base/jdk.internal.misc java.base/jdk.internal.vm.annotation
 * @library /lib
 * @run main/othervm ContendedFields 0
 * @run main/othervm -XX:-RestrictContended ContendedFields 128
 * @run main/othervm -XX:-RestrictContended -XX:ContendedPaddingWidth=256 ContendedFields 256
 */

import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Contended;
import support.Check;

public class ContendedFields {
    int plain;
    @Contended("pair")
    int left;
    @Contended
    int alone;
    @Contended("pair")
    int right;

    /** Rounded down to whole cache lines. */
    static long distance(String one, String other) {
        Unsafe unsafe = Unsafe.getUnsafe();
        Class<?> type = ContendedFields.class;
        return Math.abs(unsafe.objectFieldOffset(type, one) - unsafe.objectFieldOffset(type, other)) / 64 * 64;
    }

    public static void main(String[] args) {
        long padding = Long.parseLong(args[0]);
        Check.equal(0, distance("left", "right"));
        Check.equal(padding, Math.min(distance("alone", "left"), distance("alone", "right")));
        Check.equal(padding, Math.min(distance("plain", "left"), distance("plain", "alone")));
    }
}

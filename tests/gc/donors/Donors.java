/*
 * @test
 * @summary Native threads allocate in donated buffers, over many rounds and collections
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run main/othervm/native -Xmx48m -XX:+VerifyHeap Donors
 */

import java.lang.ref.WeakReference;
import support.Check;

public class Donors {
    static class Node {
        int id;
        byte[] payload;
        Node next;
    }

    static {
        System.loadLibrary("Donors");
    }

    /** Puts a chain of nodes, which ends in the first element, in each empty one. Returns the number of rounds. */
    static native int fill(Object[] table, int chain, int payloadLength);

    /** Puts one object in the first element. */
    static native void allocate(Object[] table, Class<?> type, int length);

    static Node[] table(int length) {
        Node[] table = new Node[length];
        table[0] = new Node();
        return table;
    }

    static void verify(Node[] table, int chain, int payloadLength) {
        for (int id = 1; id < table.length; id++) {
            Node node = table[id];
            for (int i = chain - 1; i >= 0; i--) {
                Check.equal(id, node.id);
                Check.equal(payloadLength + id % 9, node.payload.length);
                Check.equal((byte) (id + i), node.payload[0]);
                node = node.next;
            }
            Check.equal(table[0], node);
        }
    }

    static void fillAndVerify(int length, int chain, int payloadLength) {
        Node[] table = table(length);
        Check.equal(true, fill(table, chain, payloadLength) > 1);
        verify(table, chain, payloadLength);
        System.gc();
        verify(table, chain, payloadLength);
    }

    public static void main(String[] args) {
        // Several times the heap goes through the buffers.
        for (int i = 0; i < 8; i++) {
            fillAndVerify(4_000, 3, 1_000);
        }
        // One item needs more than a round's first budget.
        fillAndVerify(2, 3_000, 1_000);

        Check.thrown(OutOfMemoryError.class, () -> fill(table(100_000), 1, 1_000));
        Check.thrown(OutOfMemoryError.class, () -> fill(table(2), 100_000, 1_000));
        Check.thrown(IllegalArgumentException.class, () -> allocate(new Object[1], byte[].class, 1 << 20));
        Check.thrown(IllegalArgumentException.class, () -> allocate(new Object[1], long[].class, -1));
        Check.thrown(IllegalArgumentException.class, () -> allocate(new Object[1], WeakReference.class, 0));
        Check.thrown(InstantiationException.class, () -> allocate(new Object[1], Number.class, 0));
        Check.thrown(ArrayStoreException.class, () -> allocate(new String[1], Node.class, 0));
        fillAndVerify(2_000, 1, 1_000);
    }
}

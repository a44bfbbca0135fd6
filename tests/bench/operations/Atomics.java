import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The access modes of variable handles. */
public class Atomics {

    private static final int COUNT = 256;
    private static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
    private static final VarHandle DOUBLES = MethodHandles.arrayElementVarHandle(double[].class);
    private static final VarHandle OBJECTS = MethodHandles.arrayElementVarHandle(Object[].class);
    private static final VarHandle SWAPPED = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static int[] ints = new int[COUNT];
    private static double[] doubles = new double[COUNT];
    private static Object[] objects = new Object[COUNT];
    private static ByteBuffer direct = ByteBuffer.allocateDirect(COUNT * Long.BYTES);

    public static void main(String[] args) throws Exception {
        Operations.time(Atomics.class, args);
    }

    static long releaseAndAcquire() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            INTS.setRelease(ints, i, i);
            sum += (int) INTS.getAcquire(ints, i);
        }
        return sum;
    }

    static long volatiles() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            INTS.setVolatile(ints, i, i);
            sum += (int) INTS.getVolatile(ints, i);
        }
        return sum;
    }

    static long fences() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            ints[i] = i;
            VarHandle.fullFence();
            sum += ints[i];
        }
        return sum;
    }

    static long bitwiseUpdates() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            ints[i] = i;
            sum += (int) INTS.getAndBitwiseOr(ints, i, 5);
        }
        return sum;
    }

    static long addDoubles() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            doubles[i] = i;
            sum += (long) (double) DOUBLES.getAndAdd(doubles, i, 0.5);
        }
        return sum;
    }

    static long swapReferences() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            objects[i] = null;
            sum += OBJECTS.getAndSet(objects, i, objects) == null ? 1 : 0;
        }
        return sum;
    }

    static long exchangeReferences() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            objects[i] = ints;
            sum += OBJECTS.compareAndExchange(objects, i, ints, doubles) == ints ? 1 : 0;
        }
        return sum;
    }

    static long addSwappedLongs() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            direct.putLong(i * Long.BYTES, i);
            sum += (long) SWAPPED.getAndAdd(direct, i * Long.BYTES, 1L);
        }
        return sum;
    }
}

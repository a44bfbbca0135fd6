import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** Methods of short and long arrays. */
public class Sequences {

    private static final int COUNT = 500;
    private static byte[] bytes = Inputs.bytes(4096);
    private static byte[] twin = bytes.clone();
    private static byte[] target = new byte[4096];
    private static int[] key = {1, 2, 3, 4, 5};
    private static long[] longs = new Random(1).longs(2000).toArray();
    private static String[] words = Inputs.words('a', 2000);
    private static Class<?> type = String.class;
    private static ByteBuffer direct = ByteBuffer.allocateDirect(4096);

    public static void main(String[] args) throws Exception {
        Operations.time(Sequences.class, args);
    }

    static long copyOfFewBytes() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Inputs.keep(Arrays.copyOf(bytes, 1 + (i & 15))).length;
        }
        return sum;
    }

    static long copyOfFewWords() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Inputs.keep(Arrays.copyOf(words, 1 + (i & 7))).length;
        }
        return sum;
    }

    static long copyOfManyWords() {
        return Inputs.keep(Arrays.copyOf(words, 3000)).length;
    }

    static long copyOfRanges() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Inputs.keep(Arrays.copyOfRange(words, i, i + 6, Object[].class)).length;
        }
        return sum;
    }

    static long newInstances() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Array.getLength(Inputs.keep(Array.newInstance(type, i & 7)));
        }
        return sum;
    }

    static long equalShortRanges() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Arrays.equals(bytes, i, i + 12, twin, i, i + 12) ? 1 : 0;
        }
        return sum;
    }

    static long compareShortRanges() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Arrays.compareUnsigned(bytes, i, i + 24, twin, i + 1, i + 25);
        }
        return sum;
    }

    static long equalLongArrays() {
        return Arrays.equals(bytes, twin) ? 1 : 0;
    }

    static long hashShortArrays() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            key[0] = i;
            sum += Arrays.hashCode(key);
        }
        return sum;
    }

    static long fillShortRanges() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            Arrays.fill(target, i, i + 5 + (i & 15), (byte) i);
            sum += target[i];
        }
        return sum;
    }

    static long sortFewLongs() {
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            long[] few = Arrays.copyOfRange(longs, i, i + 12);
            Arrays.sort(few);
            sum += few[6];
        }
        return sum;
    }

    static long sortManyLongs() {
        long[] many = longs.clone();
        Arrays.sort(many);
        return many[1000];
    }

    static long sortBytes() {
        byte[] many = bytes.clone();
        Arrays.sort(many);
        return many[1000];
    }

    static long putFewBytes() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += direct.put(i, bytes, i, 20).get(i + 3);
        }
        return sum;
    }

    static long getManyBytes() {
        direct.put(0, bytes).get(0, target);
        return target[100];
    }
}

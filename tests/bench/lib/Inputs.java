import java.util.Random;
import java.util.concurrent.Callable;

/** What operations work on. It is the same in every run. */
public final class Inputs {

    private static Object kept;

    private Inputs() {}

    public static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        new Random(count).nextBytes(bytes);
        return bytes;
    }

    /** Words of 3 to 14 letters, from the 24 that start at {@code first}. */
    public static String[] words(char first, int count) {
        Random random = new Random(count);
        String[] words = new String[count];
        for (int i = 0; i < count; i++) {
            int[] letters = random.ints(random.nextInt(3, 15), first, first + 24).toArray();
            words[i] = new String(letters, 0, letters.length);
        }
        return words;
    }

    /** Lets an object escape, so that it has to be allocated. */
    public static <T> T keep(T object) {
        kept = object;
        return object;
    }

    /** For the initialisers of fields, which cannot throw checked exceptions. */
    public static <T> T make(Callable<T> maker) {
        try {
            return maker.call();
        } catch (Exception unexpected) {
            throw new AssertionError(unexpected);
        }
    }
}

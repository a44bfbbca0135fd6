import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A number and its prime factors. An OpenCL kernel allocates all the instances; docs/donors.md says how to run it. */
public final class Factors {
    private int number;
    private int[] primes;

    /** Fills the table with the factors of 2, 3, 4 and so on. Returns how many rounds that took. */
    private static native int fill(Factors[] table, String source);

    private boolean isRight() {
        return Arrays.stream(primes).reduce(1, Math::multiplyExact) == number;
    }

    /** The arguments are the kernel's file, and the folder that holds bromo/donor.h. */
    public static void main(String[] args) throws IOException {
        System.loadLibrary("Factors");
        Factors[] table = new Factors[500_000];
        String header = Files.readString(Path.of(args[1], "bromo", "donor.h"));
        String source = Files.readString(Path.of(args[0])).replace("#include <bromo/donor.h>", header);
        System.out.println("rounds: " + fill(table, source));

        System.gc();
        System.out.println("right: " + Arrays.stream(table).filter(Factors::isRight).count());
        Factors sample = table[360_360 - 2];
        System.out.println(sample.number + " = " + Arrays.toString(sample.primes));
    }
}

/*
 * @test
 * @summary A check behind a branch that a loop does not change fails only where that branch is taken
 * @library /lib
 * @run main/othervm -Xbatch InvariantBranches
 */

import java.util.Arrays;
import support.Check;

public class InvariantBranches {
    static int done;

    static int sum(int[] numbers, Object owner, Object caller) {
        int sum = 0;
        for (int number : numbers) {
            done++;
            if (owner != null && owner != caller) {
                throw new IllegalStateException();
            }
            sum += number;
        }
        return sum;
    }

    static int lengths(int count, boolean isText, Object value) {
        int sum = 0;
        for (int index = 0; index < count; index++) {
            sum += isText ? ((String) value).length() : index;
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] ones = new int[50];
        Arrays.fill(ones, 1);
        for (int round = 0; round < 20_000; round++) {
            boolean isEven = round % 2 == 0;
            Check.equal(50, sum(ones, isEven ? null : "owner", "owner"));
            Check.equal(isEven ? 40 : 45, lengths(10, isEven, isEven ? "four" : ones));
        }
        done = 0;
        Check.equal(0, sum(new int[0], "owner", "other"));
        Check.thrown(IllegalStateException.class, () -> sum(ones, "owner", "other"));
        Check.equal(1, done);
        Check.equal(45, lengths(10, false, null));
        Check.thrown(ClassCastException.class, () -> lengths(10, true, ones));
    }
}

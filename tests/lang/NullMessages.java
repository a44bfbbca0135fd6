/*
 * @test
 * @summary A NullPointerException that the VM throws says what was null, unless that is turned off
 * @library /lib
 * @compile -g NullMessages.java
 * @run main/othervm -XX:+IgnoreUnrecognizedVMOptions -XX:-OmitStackTraceInFastThrow NullMessages
 * @run main/othervm -XX:-ShowCodeDetailsInExceptionMessages NullMessages silent
 */

import java.util.List;
import java.util.Objects;
import support.Check;

public class NullMessages {
    static NullMessages absent;
    static boolean isSilent;

    NullMessages next;
    int[][] grid = new int[1][];

    public static void main(String[] args) {
        isSilent = args.length > 0;
        NullMessages node = new NullMessages();
        says("Cannot read field \"next\" because \"NullMessages.absent\" is null", () -> absent.next.next = node);
        says("Cannot assign field \"next\" because \"node.next\" is null", () -> node.next.next = node);
        says("Cannot store to int array because \"node.grid[0]\" is null", () -> node.grid[0][0] = 1);
        says("Cannot store to int array because \"<array>[0]\" is null", () ->
                (isSilent ? node.grid : new int[1][])[0][0] = 1);
        says("Cannot read the array length because \"items\" is null", () -> length(null));
        says("Cannot enter synchronized block because \"this.next\" is null", node::lockNext);
        says("Cannot throw exception because \"null\" is null", () -> {
            throw null;
        });
        says("Cannot invoke \"java.util.List.add(int, Object)\" because the return value of "
                + "\"NullMessages.nothing(String[])\" is null", () -> nothing(args).add(0, node));

        says(null, () -> Objects.requireNonNull(null));
        says(null, () -> System.arraycopy(null, 0, args, 0, 0));
        says(null, () -> {
            throw new NullPointerException();
        });

        int[] present = new int[1];
        for (int i = 0; i < 100_000; i++) {
            Check.equal(1, length(present));
        }
        says("Cannot read the array length because \"items\" is null", () -> length(null));
    }

    private static void says(String message, Check.Action action) {
        NullPointerException thrown = Check.thrown(NullPointerException.class, action);
        Check.equal(isSilent ? null : message, thrown.getMessage());
        Check.equal(isSilent ? null : message, thrown.fillInStackTrace().getMessage());
    }

    private static int length(int[] items) {
        return items.length;
    }

    private static List<Object> nothing(String[] unused) {
        return null;
    }

    private void lockNext() {
        synchronized (next) {
            next = null;
        }
    }
}

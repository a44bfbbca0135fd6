import java.util.concurrent.Callable;

/**
 * Runs one workload several times. Each lap's result goes to standard output, where it must equal
 * the reference VM's, and its time goes to standard error.
 */
public final class Laps {

    private Laps() {}

    /** Runs {@code lap} as many times as {@code args[0]} says, or once. */
    public static void run(String[] args, Callable<String> lap) throws Exception {
        int laps = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        for (int i = 0; i < laps; i++) {
            long start = System.nanoTime();
            String result = lap.call();
            long elapsed = System.nanoTime() - start;
            System.out.println(result);
            System.err.print("lap-ns ");
            System.err.println(elapsed);
        }
    }
}

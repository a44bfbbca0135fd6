import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.logging.Logger;

/** What a service does first: logging, a thread pool, futures and reflection. */
public class Workers {

    public static int square(int n) {
        return n * n;
    }

    public static void main(String[] args) throws Exception {
        Logger.getLogger("workers").info("starting");
        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<CompletableFuture<Integer>> jobs = new ArrayList<>();
        for (int i = 0; i < 16; i++) {
            int n = (Integer) Workers.class.getMethod("square", int.class).invoke(null, i);
            jobs.add(CompletableFuture.supplyAsync(() -> n, pool).thenApply(x -> x + 1));
        }
        System.out.println("sum " + jobs.stream().mapToInt(CompletableFuture::join).sum());
        pool.shutdown();
    }
}

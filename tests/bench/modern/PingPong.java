import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;

/** Two virtual threads that hand a number back and forth, so that each parks for every turn. */
public class PingPong {

    private static final int TURNS = 300_000;

    private static FutureTask<Integer> player(BlockingQueue<Integer> in, BlockingQueue<Integer> out) {
        FutureTask<Integer> player = new FutureTask<>(() -> {
            int ball = 0;
            for (int i = 0; i < TURNS; i++) {
                ball = in.take();
                out.put(ball + 1);
            }
            return ball;
        });
        Thread.startVirtualThread(player);
        return player;
    }

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            BlockingQueue<Integer> left = new ArrayBlockingQueue<>(1);
            BlockingQueue<Integer> right = new ArrayBlockingQueue<>(1);
            FutureTask<Integer> ping = player(left, right);
            FutureTask<Integer> pong = player(right, left);
            left.put(0);
            return ping.get() + " " + pong.get();
        });
    }
}

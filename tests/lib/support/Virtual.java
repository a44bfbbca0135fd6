package support;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A task on a virtual thread of its own, from JDK 21 on. */
public final class Virtual<T> {
    public final Thread thread;
    private final FutureTask<T> task;

    private Virtual(Callable<T> work) {
        task = new FutureTask<>(work);
        thread = Thread.startVirtualThread(task);
    }

    public static <T> Virtual<T> start(Callable<T> work) {
        return new Virtual<>(work);
    }

    /** Waits until the thread is in this state. */
    public Virtual<T> await(Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Check.that(!task.isDone(), "the thread gets to be " + state + " before it ends");
            Thread.sleep(1);
        }
        return this;
    }

    public T result() throws InterruptedException, ExecutionException {
        return task.get();
    }
}

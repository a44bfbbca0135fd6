/*
 * @test
 * @summary A loader that is not parallel capable waits on its own monitor, or asks for the class that it is loading
 * @library /lib
 * @run main/othervm WaitingLoader
 */

import static support.ClassBuilder.*;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class WaitingLoader extends MemoryLoader {
    final Semaphore entered = new Semaphore(0);
    final boolean failsAtFirst;
    int requests;

    WaitingLoader(boolean failsAtFirst) {
        super(new ClassBuilder(61, PUBLIC | SUPER, "Plugin", OBJECT));
        this.failsAtFirst = failsAtFirst;
    }

    /** The first request waits until there is a second. JDK 17 holds that back, and notifies in its place. */
    @Override
    public Class<?> findClass(String name) throws ClassNotFoundException {
        if (++requests > 1) {
            notifyAll();
            return super.findClass(name);
        }
        entered.release();
        try {
            wait();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        if (failsAtFirst) {
            throw new ClassNotFoundException(name);
        }
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : super.findClass(name);
    }

    FutureTask<Class<?>> startFirstRequest() {
        var first = new FutureTask<Class<?>>(() -> Class.forName("Plugin", false, this));
        new Thread(first).start();
        entered.acquireUninterruptibly();
        return first;
    }

    public static void main(String[] args) throws Exception {
        sharesTheAnswer();
        asksAgainAfterFailure();
        asksForItself();
    }

    static void sharesTheAnswer() throws Exception {
        WaitingLoader loader = new WaitingLoader(false);
        FutureTask<Class<?>> first = loader.startFirstRequest();
        Class<?> second;
        Thread.currentThread().interrupt();
        synchronized (loader) {
            second = Class.forName("Plugin", false, loader);
            Check.that(Thread.holdsLock(loader), "the monitor is held again");
        }
        Check.that(Thread.interrupted(), "the interrupt is still pending");
        Check.equal(first.get(), second);
        Check.equal(Runtime.version().feature() == 17 ? 1 : 2, loader.requests);
    }

    static void asksAgainAfterFailure() throws Exception {
        WaitingLoader loader = new WaitingLoader(true);
        FutureTask<Class<?>> first = loader.startFirstRequest();
        Check.equal(loader, Class.forName("Plugin", false, loader).getClassLoader());
        Throwable failure = Check.thrown(ExecutionException.class, first::get).getCause();
        Check.equal(ClassNotFoundException.class, failure.getClass());
        Check.equal(2, loader.requests);
    }

    static void asksForItself() {
        ClassLoader loader = new ClassLoader() {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                return Class.forName(name, false, this);
            }
        };
        Error error = Check.thrown(ClassCircularityError.class, () -> Class.forName("a.Loop", false, loader));
        Check.equal("a/Loop", error.getMessage());
    }
}

/*
 * @test
 * @summary Threads that C starts attach, run Java code, use monitors and detach
 * @library /lib
 * @run main/othervm/native Attaching
 */

import java.util.ArrayList;
import java.util.List;
import support.Check;

public class Attaching {
    static final List<Thread> VISITORS = new ArrayList<>();
    static final List<String> DESCRIPTIONS = new ArrayList<>();

    static native void askVm();

    /** On a new thread, enters the lock's monitor, calls {@link #visit}, and detaches without leaving the monitor. */
    static native void visitFromNewThread(ThreadGroup group, boolean isDaemon, Object lock);

    static native int enter(Object lock);

    static native int exit(Object lock);

    static void visit(Object lock) {
        Thread current = Thread.currentThread();
        VISITORS.add(current);
        DESCRIPTIONS.add(current.getName().replaceAll("[0-9]+", "N") + " in " + current.getThreadGroup().getName()
                + ", daemon " + current.isDaemon() + ", " + current.getState() + ", locked " + Thread.holdsLock(lock)
                + ", frames " + new Throwable().getStackTrace().length);
        System.gc();
    }

    public static void main(String[] args) {
        System.loadLibrary("Attaching");
        askVm();

        Object lock = new Object();
        visitFromNewThread(new ThreadGroup("guests"), false, lock);
        visitFromNewThread(null, true, lock);
        Check.equal(List.of(
                "visitor in guests, daemon false, RUNNABLE, locked true, frames 1",
                "Thread-N in main, daemon true, RUNNABLE, locked true, frames 1"), DESCRIPTIONS);
        for (Thread visitor : VISITORS) {
            Check.that(!visitor.isAlive(), "a detached thread has ended");
            Check.equal(Thread.State.TERMINATED, visitor.getState());
        }

        Check.equal(0, enter(lock));
        Check.equal(0, enter(lock));
        lock.notifyAll();
        Check.equal(0, exit(lock));
        Check.that(Thread.holdsLock(lock), "one entry is left");
        Check.equal(0, exit(lock));
        Check.thrown(IllegalMonitorStateException.class, () -> exit(lock));
        Check.thrown(NullPointerException.class, () -> enter(null));
    }
}

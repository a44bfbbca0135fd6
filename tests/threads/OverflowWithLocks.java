/*
 * @test
 * @summary Hot code that takes several monitors in each frame overflows its stack, and leaves none held
 * @library /lib
 * @run main/othervm -Xbatch -Xss512k OverflowWithLocks
 */

import support.Check;

public class OverflowWithLocks {
    static final Object FIRST = new Object();
    static final Object SECOND = new Object();

    static int descend(int depth) {
        synchronized (FIRST) {
            synchronized (SECOND) {
                synchronized (FIRST) {
                    return depth == 0 ? 0 : descend(depth - 1) + 1;
                }
            }
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3_000; i++) {
            descend(5);
        }
        Check.thrown(StackOverflowError.class, () -> descend(-1));
        Check.that(!Thread.holdsLock(FIRST) && !Thread.holdsLock(SECOND), "the monitors are free");
    }
}

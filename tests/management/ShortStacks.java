/*
 * @test
 * @summary What a ThreadInfo tells of native code and of monitors, when little or none of the stack is asked for
 * @library /lib
 * @run main/othervm ShortStacks
 */

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.Arrays;
import java.util.List;
import support.Check;

@SuppressWarnings("deprecation")
public class ShortStacks {
    static class Contended {}

    static class Uncontended {}

    private static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();
    private static final Object CONTENDED = new Contended();
    private static final Object UNCONTENDED = new Uncontended();

    private static void readWithLocks(Pipe pipe) {
        synchronized (UNCONTENDED) {
            synchronized (CONTENDED) {
                try {
                    pipe.source().read(ByteBuffer.allocate(1));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }
    }

    private static void contend() {
        synchronized (CONTENDED) {
            CONTENDED.notify();
        }
    }

    private static Thread start(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static boolean isReading(Thread thread) {
        StackTraceElement[] stack = thread.getStackTrace();
        return stack.length > 0 && stack[0].getMethodName().equals("read0");
    }

    private static List<String> monitors(Thread thread, int depth) {
        ThreadInfo info = BEAN.getThreadInfo(new long[] {thread.getId()}, true, false, depth)[0];
        return Arrays.stream(info.getLockedMonitors())
                .map(monitor -> monitor.getClassName() + " at " + monitor.getLockedStackDepth())
                .toList();
    }

    public static void main(String[] args) throws Exception {
        Pipe pipe = Pipe.open();
        Thread reader = start(() -> readWithLocks(pipe));
        while (!isReading(reader) || !BEAN.getThreadInfo(reader.getId(), 1).isInNative()) {
            Thread.sleep(5);
        }
        Check.that(BEAN.getThreadInfo(reader.getId()).isInNative(), "the reader is in native code");

        Thread contender = start(ShortStacks::contend);
        while (contender.getState() != Thread.State.BLOCKED) {
            Thread.sleep(5);
        }
        Check.that(!BEAN.getThreadInfo(contender.getId()).isInNative(), "the contender is not in native code");
        for (int depth = 0; depth <= 1; depth++) {
            Check.equal(List.of(Contended.class.getName() + " at -1"), monitors(reader, depth));
        }
        pipe.sink().close();
    }
}

/*
 * @test
 * @summary A locked monitor has its frame, also below a class loader that the VM has locked, or an elided lock
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,MonitorFrames::look MonitorFrames
 */

import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.util.ArrayList;
import java.util.List;
import support.Check;

public class MonitorFrames {
    static class Outer {}

    /** It is not parallel capable, so the VM locks it. */
    static class Loader extends ClassLoader {
        @Override
        protected Class<?> findClass(String name) {
            look(true);
            return null;
        }
    }

    private static final Outer OUTER = new Outer();
    private static final List<String> HOLDERS = new ArrayList<>();

    /** Notes the method that holds the outer lock. */
    private static void look(boolean isWanted) {
        if (!isWanted) {
            return;
        }
        for (ThreadInfo info : ManagementFactory.getThreadMXBean().dumpAllThreads(true, false)) {
            for (MonitorInfo monitor : info.getLockedMonitors()) {
                if (monitor.getClassName().equals(Outer.class.getName())) {
                    StackTraceElement frame = monitor.getLockedStackFrame();
                    HOLDERS.add(frame == null ? "no frame" : frame.getMethodName());
                }
            }
        }
    }

    private static void lockOwnObject(boolean isWanted) {
        synchronized (new Object()) {
            look(isWanted);
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 30_000; round++) {
            lockOwnObject(false);
        }
        synchronized (OUTER) {
            lockOwnObject(true);
            Check.thrown(ClassNotFoundException.class, () -> Class.forName("Absent", false, new Loader()));
        }
        Check.equal(List.of("main", "main"), HOLDERS);
    }
}

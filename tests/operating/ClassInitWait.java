/*
 * @test
 * @summary A thread dump says which class's initialisation a thread is waiting for
 * @modules jdk.management
 * @library /lib
 * @run main/othervm ClassInitWait
 */

import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import support.Check;

public class ClassInitWait {
    static class Slow {
        static final String DUMP = dumpWhileAwaited();
    }

    static String threadDump() throws JMException {
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String[] signature = {String[].class.getName()};
        Object[] arguments = {new String[0]};
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        return (String) server.invoke(commands, "threadPrint", arguments, signature);
    }

    static String dumpWhileAwaited() {
        new Thread(() -> Check.that(!Slow.DUMP.isEmpty(), "it has waited for the value")).start();
        try {
            String dump = threadDump();
            while (!dump.contains("Class initialization monitor")) {
                dump = threadDump();
            }
            return dump;
        } catch (JMException failure) {
            throw new AssertionError(failure);
        }
    }

    public static void main(String[] args) {
        Check.contains("- waiting on the Class initialization monitor for ClassInitWait$Slow", Slow.DUMP);
    }
}

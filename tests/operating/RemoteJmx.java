/*
 * @test
 * @summary The management agent serves the beans, and their notifications, over a socket
 * @requires vm.compMode != "Xcomp" & vm.opt.StressGC == null
 * @library /lib
 * @run driver RemoteJmx
 */

import com.sun.management.GarbageCollectionNotificationInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.ThreadMXBean;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.MBeanServerConnection;
import javax.management.Notification;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import support.Check;
import support.Child;

public class RemoteJmx {
    private static final String PREFIX = "-Dcom.sun.management.jmxremote.";

    /** It is its own client. */
    static class Server {
        public static void main(String[] args) throws Exception {
            JMXServiceURL url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + args[0] + "/jmxrmi");
            try (JMXConnector connector = JMXConnectorFactory.connect(url)) {
                use(connector.getMBeanServerConnection());
            }
        }

        static void use(MBeanServerConnection server) throws Exception {
            MemoryMXBean memory = ManagementFactory.getPlatformMXBean(server, MemoryMXBean.class);
            Check.equal(Runtime.getRuntime().maxMemory(), memory.getHeapMemoryUsage().getMax());
            ThreadMXBean threads = ManagementFactory.getPlatformMXBean(server, ThreadMXBean.class);
            Check.equal("main", threads.getThreadInfo(Thread.currentThread().getId()).getThreadName());

            BlockingQueue<Notification> heard = new LinkedBlockingQueue<>();
            ObjectName collector = new ObjectName("java.lang:type=GarbageCollector,name=G1 Old Generation");
            server.addNotificationListener(collector, (notification, unused) -> heard.add(notification), null, null);
            memory.gc();
            CompositeData details = (CompositeData) heard.take().getUserData();
            Check.equal("System.gc()", GarbageCollectionNotificationInfo.from(details).getGcCause());
        }
    }

    private static Child.Result serve(int port) throws Exception {
        return Child.java("-XX:+UseG1GC", PREFIX + "port=" + port, PREFIX + "host=127.0.0.1", PREFIX + "ssl=false",
                PREFIX + "authenticate=false", "-Djava.rmi.server.hostname=127.0.0.1", "RemoteJmx$Server",
                String.valueOf(port)).run();
    }

    public static void main(String[] args) throws Exception {
        int port;
        try (ServerSocket occupant = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            port = occupant.getLocalPort();
            serve(port).exits(1).mentions("Port already in use: " + port);
        }
        serve(port).exits(0);
    }
}

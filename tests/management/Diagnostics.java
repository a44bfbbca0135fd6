/*
 * @test
 * @summary The diagnostic beans run commands and change the options that can be changed
 * @library /lib
 * @run main/othervm -Xmx64m Diagnostics
 */

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.List;
import javax.management.JMException;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;
import support.Check;

public class Diagnostics {
    private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
    private static final String COMMANDS = "com.sun.management:type=DiagnosticCommand";

    private static String run(String operation, String... arguments) throws JMException {
        String[] signature = {String[].class.getName()};
        return (String) SERVER.invoke(new ObjectName(COMMANDS), operation, new Object[] {arguments}, signature);
    }

    public static void main(String[] args) throws Exception {
        MBeanOperationInfo[] operations = SERVER.getMBeanInfo(new ObjectName(COMMANDS)).getOperations();
        List<String> names = Arrays.stream(operations).map(MBeanOperationInfo::getName).toList();
        Check.that(names.containsAll(List.of("gcRun", "gcClassHistogram", "vmSystemProperties")), "commands: " + names);
        Check.that(!names.contains("gcHeapDump"), "a remote client cannot write files this way");

        Check.contains("\tat Diagnostics.main(", run("threadPrint"));
        Check.contains("Locked ownable synchronizers:", run("threadPrint", "-l"));
        Check.contains("java.lang.String (java.base@", run("gcClassHistogram"));
        Throwable refusal = Check.thrown(RuntimeMBeanException.class, () -> run("threadPrint", "-nonsense")).getCause();
        Check.contains("Unknown argument '-nonsense'", refusal.getMessage());

        HotSpotDiagnosticMXBean options = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        Check.equal(VMOption.Origin.DEFAULT, options.getVMOption("HeapDumpPath").getOrigin());
        options.setVMOption("HeapDumpPath", "some where");
        options.setVMOption("HeapDumpOnOutOfMemoryError", "true");
        Check.equal("some where", options.getVMOption("HeapDumpPath").getValue());
        Check.equal(VMOption.Origin.MANAGEMENT, options.getVMOption("HeapDumpPath").getOrigin());
        Check.contains("-XX:+HeapDumpOnOutOfMemoryError", run("vmFlags"));
        Check.that(options.getDiagnosticOptions().stream().allMatch(VMOption::isWriteable), "these can be changed");
    }
}

/*
 * @test
 * @summary The diagnostic beans run commands, report the options, and change those that can be changed
 * @library /lib
 * @run main/othervm -Xmx64m -XX:+UseG1GC -XX:G1ReservePercent=25 -XX:OnError=a -XX:OnError=b Diagnostics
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

        reportsWhatItRuns(options);
        checksChanges(options);
    }

    private static void reportsWhatItRuns(HotSpotDiagnosticMXBean options) throws JMException {
        Check.equal("67108864", options.getVMOption("MaxHeapSize").getValue());
        Check.equal(VMOption.Origin.VM_CREATION, options.getVMOption("MaxHeapSize").getOrigin());
        long initial = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit();
        Check.equal(Long.toString(initial), options.getVMOption("InitialHeapSize").getValue());
        Check.equal("1048576", options.getVMOption("G1HeapRegionSize").getValue());
        Check.equal("false", options.getVMOption("UseSerialGC").getValue());
        Check.equal("25", options.getVMOption("G1ReservePercent").getValue());
        Check.equal("-1", options.getVMOption("MaxMetaspaceSize").getValue());
        Check.equal("-1", options.getVMOption("ActiveProcessorCount").getValue());
        Check.equal("0", options.getVMOption("MaxDirectMemorySize").getValue());
        Check.equal("25.0", options.getVMOption("MaxRAMPercentage").getValue());
        Check.equal("a\nb", options.getVMOption("OnError").getValue());
        Check.thrown(IllegalArgumentException.class, () -> options.getVMOption("G1NewSizePercent"));

        Check.contains(" -XX:MaxHeapSize=67108864 ", run("vmFlags"));
        Check.contains(" -XX:OnError=a -XX:OnError=b ", run("vmFlags"));
        Check.contains(" -XX:+UseG1GC ", run("vmFlags"));
        Check.contains(" HeapDumpPath                             = some where ", run("vmFlags", "-all"));
    }

    private static void checksChanges(HotSpotDiagnosticMXBean options) {
        Check.thrown(IllegalArgumentException.class, () -> options.setVMOption("MinHeapFreeRatio", "80"));
        Check.thrown(IllegalArgumentException.class, () -> options.setVMOption("MaxHeapFreeRatio", "101"));
        Check.thrown(IllegalArgumentException.class, () -> options.setVMOption("HeapDumpGzipLevel", "-1"));
        Check.thrown(IllegalArgumentException.class, () -> options.setVMOption("MaxHeapSize", "1"));
        Check.equal("40", options.getVMOption("MinHeapFreeRatio").getValue());
        options.setVMOption("G1PeriodicGCSystemLoadThreshold", "1.5");
        Check.equal("1.5", options.getVMOption("G1PeriodicGCSystemLoadThreshold").getValue());

        Object nothing = null;
        options.setVMOption("ShowCodeDetailsInExceptionMessages", "false");
        Check.equal(null, Check.thrown(NullPointerException.class, () -> nothing.hashCode()).getMessage());
    }
}

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.ObjectName;
import support.Check;
import support.Child;

/** Runs diagnostic commands on the VM of the test. */
final class Jcmd {
    static final String ID = String.valueOf(ProcessHandle.current().pid());

    private Jcmd() {}

    /** What the tool prints, whether or not the command succeeds. */
    static String run(String command) throws Exception {
        Child.Result result = Child.tool("jcmd", ID, command).run();
        return result.out + result.err;
    }

    /** The same through the bean, which names the commands in its own way. */
    static String invoke(String operation, String... arguments) throws Exception {
        var bean = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String[] signature = {String[].class.getName()};
        Object[] parameters = {arguments};
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(bean, operation, parameters, signature);
    }

    /** The number in the pattern's first group. */
    static long number(String pattern, String text) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        Check.that(matcher.find(), pattern + " is in " + text);
        return Long.parseLong(matcher.group(1));
    }

    /** The figures that jstat prints, from left to right. */
    static List<String> statistics(String option) throws Exception {
        String row = Child.tool("jstat", "-J-Duser.language=en", option, ID).run().exits(0).out.split("\n")[1];
        return List.of(row.trim().split(" +"));
    }
}

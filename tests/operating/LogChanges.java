/*
 * @test
 * @summary jcmd VM.log changes what a running VM logs, and where
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.StressGC == null
 * @library /lib
 * @run main/othervm LogChanges
 */

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.RuntimeMBeanException;
import support.Check;

public class LogChanges {
    private static final Path LOG = Path.of("a log");

    static class First {}

    static class Second {}

    static class Third {}

    public static void main(String[] args) throws Exception {
        Jcmd.run("VM.log output='file=a log' what=class+load decorators=tags output_options=filecount=2");
        new First();
        Check.contains("[class,load] LogChanges$First source: ", Files.readString(LOG));
        String listed = " #2: file=a log all=off,class+load=info tags foldmultilines=false,filecount=2,";
        Check.contains(listed, Jcmd.run("VM.log list"));

        Check.contains("Invalid tag 'clas'", Jcmd.run("VM.log output=#2 what=gc,clas"));
        Check.contains("Invalid decorator", Jcmd.run("VM.log output=#2 what=gc decorators=colour"));
        Check.contains("no output '#3'", Jcmd.run("VM.log output=#3 what=gc"));
        Check.contains("Cannot open log file", Jcmd.run("VM.log output=no/such/folder what=gc"));
        Check.contains("takes one of", Jcmd.run("VM.log"));
        Check.thrown(RuntimeMBeanException.class, () -> Jcmd.invoke("vmLog", "output=remote.log", "what=gc"));
        Check.that(!Files.exists(Path.of("remote.log")), "the bean creates no file");
        Check.contains(listed, Jcmd.run("VM.log list"));

        Jcmd.run("VM.log rotate");
        Jcmd.invoke("vmLog", "output=#2", "what=gc", "decorators=");
        new Second();
        System.gc();
        Check.contains("LogChanges$First", Files.readString(Path.of("a log.0")));
        String rotated = Files.readString(LOG);
        Check.that(!rotated.contains("LogChanges$First"), "the file is a new one");
        Check.contains("\nLogChanges$Second source: ", "\n" + rotated);
        Check.contains("Pause Full", rotated);

        Jcmd.run("VM.log what=gc");
        Check.that(ManagementFactory.getMemoryMXBean().isVerbose(), "the bean sees the change");
        Jcmd.run("VM.log disable");
        new Third();
        Check.that(!ManagementFactory.getMemoryMXBean().isVerbose(), "standard output is silent");
        Check.that(!Files.readString(LOG).contains("LogChanges$Third"), "the file is closed");
        String list = Jcmd.run("VM.log list");
        Check.that(list.contains(" #0: stdout all=off ") && !list.contains("#2"), list);
    }
}

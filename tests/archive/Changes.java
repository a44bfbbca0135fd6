/*
 * @test
 * @summary Archived code is used while what it rests on holds, and a changed program runs as it would without it
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver Changes
 */

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

public class Changes {
    static final String CLASS_PATH = "main.jar:rates.jar:square.jar:agent.jar";
    static final String LIBRARY = """
            public class Rates {
                public static int base() {
                    return %d;
                }
            }
            """;
    static final String MAIN = """
            public class Main {
                static final int LIMIT = Integer.getInteger("limit", 1000);

                public static class Shape {
                    public int sides() {
                        return 3;
                    }
                }

                static class First {
                    static final int VALUE = announce("First") + (Boolean.getBoolean("circle") ? sum(300) : 0);
                }

                static class Second {
                    static final int VALUE = announce("Second");
                }

                static class Broken {
                    static final int VALUE = 1 / Integer.getInteger("divisor", 1);
                }

                static int announced;

                static int announce(String name) {
                    System.out.println(name + " is initialised");
                    return ++announced * 100;
                }

                static int pick(int number) {
                    return switch (number % 3) {
                        case 0 -> First.VALUE;
                        case 1 -> Second.VALUE;
                        default -> Broken.VALUE;
                    };
                }

                static int sum(int count) {
                    int sum = 0;
                    for (int i = 0; i < count; i++) {
                        sum += pick(i);
                    }
                    return sum;
                }

                static long step(Shape shape, int number) {
                    return shape.sides() + Rates.base() + number % LIMIT + Integer.bitCount(number);
                }

                static long run(Shape shape) {
                    long total = 0;
                    for (int i = 0; i < 200_000; i++) {
                        total += step(shape, i);
                    }
                    return total;
                }

                static Shape shape(String when) throws Exception {
                    String name = when.equals(System.getProperty("square")) ? "Square" : "Main$Shape";
                    return (Shape) Class.forName(name).getConstructor().newInstance();
                }

                public static void main(String[] args) throws Exception {
                    System.out.println(run(shape("early")));
                    if (Boolean.getBoolean("redefine")) {
                        Class.forName("Agent").getMethod("attach").invoke(null);
                    }
                    System.out.println(run(shape("late")));
                    int first = Integer.getInteger("first", 0);
                    for (int i = 0; i < 150; i++) {
                        pick(first);
                    }
                    try {
                        System.out.println(sum(100_000));
                    } catch (ExceptionInInitializerError error) {
                        System.out.println(error.getCause());
                    }
                }
            }
            """;
    static final String SQUARE = """
            public class Square extends Main.Shape {
                @Override
                public int sides() {
                    return 4;
                }
            }
            """;
    static final String AGENT = """
            import java.lang.instrument.*;
            import java.nio.file.*;

            public class Agent {
                public static void attach() throws Exception {
                    var machine = com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid());
                    machine.loadAgent("agent.jar");
                    machine.detach();
                }

                public static void premain(String options, Instrumentation instrumentation) throws Exception {
                    byte[] edited = Files.readAllBytes(Path.of("edited/Rates.class"));
                    instrumentation.redefineClasses(new ClassDefinition(Rates.class, edited));
                }

                public static void agentmain(String options, Instrumentation instrumentation) throws Exception {
                    premain(options, instrumentation);
                }
            }
            """;

    static Child.Result run(List<String> options, String... more) throws Exception {
        List<String> words = new ArrayList<>(options);
        words.addAll(List.of(more));
        words.addAll(List.of("-cp", CLASS_PATH, "Main"));
        return Child.launcher(words.toArray(String[]::new)).run().exits(0);
    }

    /** Returns the run with the archive, whose log is on standard error. */
    static Child.Result expectSame(String... change) throws Exception {
        Child.Result archived = run(List.of("-XX:SharedArchiveFile=app.jsa", "-Xlog:cds=debug:stderr"), change);
        Check.equal(run(List.of("-Xshare:off"), change).out, archived.out);
        return archived;
    }

    static void checkRecord() throws Exception {
        String record = Files.readString(Path.of("app.list"));
        Check.contains("@profile Main step (LMain$Shape;I)J ", record);
        Check.contains("=Main$Shape", record);
        Archives.dumping("again.jsa", "-XX:SharedClassListFile=app.list", "-cp", CLASS_PATH).run().exits(0);
        Check.equal(-1, Files.mismatch(Path.of("app.jsa"), Path.of("again.jsa")));
    }

    public static void main(String[] args) throws Exception {
        Archives.build("edited", LIBRARY.formatted(20));
        Archives.build("rates", LIBRARY.formatted(10));
        Archives.build("main", MAIN);
        Archives.build("square", SQUARE);
        Archives.build("agent", AGENT);
        List<String> manifest = List.of("Premain-Class: Agent", "Agent-Class: Agent", "Can-Redefine-Classes: true");
        Files.write(Path.of("manifest"), manifest);
        Child.tool("jar", "-ufm", "agent.jar", "manifest").run().exits(0);
        List<String> training = List.of("-XX:ArchiveClassesAtExit=app.jsa", "-XX:DumpLoadedClassList=app.list");
        String trained = run(training, "-Xbatch").out;
        checkRecord();

        String used = "Using the optimised code of Main::";
        expectSame().mentions(used + "run @").mentions(used + "sum @").mentions(trained);
        expectSame("-Dsquare=early").mentions("Leaving out the optimised code of Main::run");
        expectSame("-Dsquare=late").mentions(used + "run @");
        expectSame("-Dlimit=7").mentions(used + "run @");
        expectSame("-Dfirst=1").mentions(used + "pick").mentions("Second is initialised\nFirst is initialised");
        expectSame("-Dcircle=true").mentions(used + "sum");
        expectSame("-Ddivisor=0").mentions(used + "pick").mentions("/ by zero");
        expectSame("-XX:-UseCPUFeatures").mentions("but not the code, since it is for other CPU features");
        expectSame("-XX:+UseEpsilonGC").mentions("but not the code, since it has another collector's barriers");
        expectSame("-XX:StressGC=50", "-XX:+VerifyHeap").mentions(used + "run @");
        expectSame("-javaagent:agent.jar").mentions("because of an agent");
        expectSame("-Dredefine=true", "-Djdk.attach.allowAttachSelf")
                .mentions("it has inlined a class that has been redefined")
                .mentions(used + "sum @");

        Archives.build("rates", LIBRARY.formatted(20));
        Check.that(!expectSame().mentions("rates.jar has changed").out.equals(trained), "the edit shows");
    }
}

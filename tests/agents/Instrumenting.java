/*
 * @test
 * @summary An agent transforms classes as they load, and changes the code of loaded ones while it runs
 * @library /lib
 * @build Probe
 * @run driver/timeout=240 Instrumenting
 */

import com.sun.tools.attach.VirtualMachine;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.StringTokenizer;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import support.Check;
import support.Child;

public class Instrumenting {
    static class Fresh {
        static String word() {
            return "fresh-one";
        }
    }

    /** Has a little of everything that a class file is rebuilt from. */
    record Subject(long base) implements Comparable<Subject> {
        static final double RATE = 2.5;

        static String word() {
            return "plain-one";
        }

        @Deprecated
        <T extends Number> String mixed(T number) throws IllegalStateException {
            Supplier<String> lambda = () -> "plain-one" + (base + 5_000_000_000L) * RATE;
            try {
                return number.intValue() > 0 ? lambda.get() : "none";
            } catch (NullPointerException absent) {
                return "null";
            }
        }

        static String around(CountDownLatch entered, CountDownLatch released) throws InterruptedException {
            entered.countDown();
            released.await();
            return "plain-one" + " " + word();
        }

        @Override
        public int compareTo(Subject other) {
            return Long.compare(base, other.base);
        }
    }

    /** Swaps one text for another of the same length. */
    record Swap(String name, String from, String to) implements ClassFileTransformer {
        @Override
        public byte[] transform(ClassLoader loader, String found, Class<?> old, ProtectionDomain domain, byte[] file) {
            return name.equals(found) ? swap(file, from, to) : null;
        }
    }

    private static final String SUBJECT = "Instrumenting$Subject";
    private static volatile String seenByLoop;

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            String jar = Probe.writeJar();
            Child.java("-javaagent:" + jar + "=early", "Instrumenting", "early").run().prints("done");
            Child.java("-Djdk.attach.allowAttachSelf", "Instrumenting", "late", jar).run().prints("done");
            Child.java("-javaagent:absent.jar", "Instrumenting", "early").run().exits(1).mentions("absent.jar");
            return;
        }
        Check.equal("null", new Subject(1).mixed(null));
        if (args.length == 2) {
            VirtualMachine self = VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
            self.loadAgent(args[1], "late");
            self.detach();
        }
        Check.equal(args[0], Probe.options);
        transformsOnLoad(Probe.instrumentation);
        retransformsRunningCode(Probe.instrumentation);
        retransformsTheJdk(Probe.instrumentation);
        refusesOtherChanges(Probe.instrumentation);
        answersQuestions(Probe.instrumentation);
        System.out.println("done");
    }

    private static void transformsOnLoad(Instrumentation agent) throws Exception {
        agent.addTransformer(new Swap("Instrumenting$Fresh", "fresh-one", "fresh-two"), false);
        Swap second = new Swap("Instrumenting$Fresh", "fresh-two", "fresh-3rd");
        agent.addTransformer(second, true);
        Check.equal("fresh-3rd", Fresh.word());
        agent.removeTransformer(second);
        agent.retransformClasses(Fresh.class);
        Check.equal("fresh-two", Fresh.word());
    }

    private static void retransformsRunningCode(Instrumentation agent) throws Exception {
        CountDownLatch entered = new CountDownLatch(1);
        CountDownLatch released = new CountDownLatch(1);
        String[] fromOldFrame = new String[1];
        Thread waiting = new Thread(() -> {
            try {
                fromOldFrame[0] = Subject.around(entered, released);
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
        });
        waiting.start();
        entered.await();

        CountDownLatch warm = new CountDownLatch(1);
        Thread looping = new Thread(() -> {
            for (long count = 0; Subject.word().endsWith("one"); count++) {
                if (count == 200_000) {
                    warm.countDown();
                }
            }
            seenByLoop = Subject.word();
        });
        looping.start();
        warm.await();

        Swap swap = new Swap(SUBJECT, "plain-one", "other-two");
        agent.addTransformer(swap, true);
        agent.retransformClasses(Subject.class);
        looping.join();
        released.countDown();
        waiting.join();
        Check.equal("other-two", seenByLoop);
        Check.equal("plain-one other-two", fromOldFrame[0]);
        Check.equal("other-two1.25000000025E10", new Subject(1).mixed(1));
        Check.equal(1, Subject.class.getDeclaredMethod("mixed", Number.class).getAnnotations().length);

        agent.removeTransformer(swap);
        agent.retransformClasses(Subject.class);
        Check.equal("plain-one", Subject.word());
        agent.redefineClasses(new ClassDefinition(Subject.class, swap(original(), "plain-one", "redefined")));
        agent.retransformClasses(Subject.class);
        Check.equal("redefined", Subject.word());
    }

    private static void retransformsTheJdk(Instrumentation agent) throws Exception {
        Check.equal(1, new StringTokenizer("a,b").countTokens());
        agent.addTransformer(new Swap("java/util/StringTokenizer", " \t\n\r\f", ",\t\n\r\f"), true);
        agent.retransformClasses(StringTokenizer.class, Object.class, String.class, Thread.class);
        Check.equal(2, new StringTokenizer("a,b").countTokens());
    }

    private static void refusesOtherChanges(Instrumentation agent) throws Exception {
        refused(agent, UnsupportedOperationException.class, swap(original(), "RATE", "RATS"));
        refused(agent, UnsupportedOperationException.class, swap(original(), "mixed", "fixed"));
        refused(agent, NoClassDefFoundError.class, swap(original(), SUBJECT, "Instrumenting$Project"));
        refused(agent, ClassFormatError.class, Arrays.copyOf(original(), 100));
        refused(agent, VerifyError.class, swap(original(), "(JJ)I", "(JJ)F"));
        Check.thrown(UnmodifiableClassException.class, () -> agent.retransformClasses(int[].class));
        Check.equal("redefined", Subject.word());
    }

    private static void refused(Instrumentation agent, Class<? extends Throwable> error, byte[] file) {
        Check.thrown(error, () -> agent.redefineClasses(new ClassDefinition(Subject.class, file)));
    }

    private static void answersQuestions(Instrumentation agent) {
        Runnable hidden = () -> { };
        Check.that(!agent.isModifiableClass(hidden.getClass()), "a hidden class cannot be changed");
        Check.that(List.of(agent.getAllLoadedClasses()).containsAll(List.of(Subject.class, int[].class)), "loaded");
        Check.that(List.of(agent.getInitiatedClasses(Subject.class.getClassLoader())).contains(Subject.class), "own");
        Check.equal(816, agent.getObjectSize(new long[100]));
    }

    private static byte[] original() throws Exception {
        try (InputStream file = Instrumenting.class.getResourceAsStream(SUBJECT + ".class")) {
            return file.readAllBytes();
        }
    }

    private static byte[] swap(byte[] file, String from, String to) {
        return new String(file, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }
}

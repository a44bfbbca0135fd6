/*
 * @test
 * @summary Replaced code is freed with its constants, but not while a frame or a stack trace names it
 * @library /lib
 * @build Probe
 * @run driver ReplacedCode
 */

import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import support.Check;
import support.Child;

public class ReplacedCode {
    static class Subject {
        static String word() {
            return "word 0000";
        }

        static String around(Callable<?> action) throws Exception {
            action.call();
            return "frame 0000";
        }
    }

    private static String original;

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            Child.java("-javaagent:" + Probe.writeJar(), "ReplacedCode", "child").run().prints("done");
            return;
        }
        try (InputStream file = ReplacedCode.class.getResourceAsStream("ReplacedCode$Subject.class")) {
            original = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
        isFreed();
        staysForFrames();
        staysForTraces();
        isReplacedWhileHot();
        System.out.println("done");
    }

    private static void isFreed() throws Exception {
        redefine(1);
        WeakReference<String> constant = new WeakReference<>(Subject.word());
        System.gc();
        Check.that(constant.get() != null, "the present code keeps its constant");
        churn();
        Check.equal(null, constant.get());
    }

    private static void staysForFrames() throws Exception {
        redefine(2);
        Check.equal("frame 0002", Subject.around(ReplacedCode::churn));
    }

    private static void staysForTraces() throws Exception {
        Throwable[] thrown = new Throwable[1];
        StackWalker.StackFrame[] walked = new StackWalker.StackFrame[1];
        redefine(3);
        Subject.around(() -> thrown[0] = new Throwable());
        redefine(4);
        Subject.around(() -> walked[0] = StackWalker.getInstance().walk(all -> all.skip(1).findFirst()).orElseThrow());
        churn();
        Check.equal("around", thrown[0].getStackTrace()[1].getMethodName());
        Check.equal("around", walked[0].toStackTraceElement().getMethodName());
    }

    private static void isReplacedWhileHot() throws Exception {
        AtomicBoolean isDone = new AtomicBoolean();
        Thread caller = new Thread(() -> {
            while (!isDone.get()) {
                Check.that(Subject.word().startsWith("word "), "each version has a word");
            }
        });
        caller.start();
        for (int round = 0; round < 5; round++) {
            churn();
        }
        isDone.set(true);
        caller.join();
    }

    /** Later versions take the place of any that has been freed. */
    private static Void churn() throws Exception {
        for (int serial = 100; serial < 104; serial++) {
            redefine(serial);
            System.gc();
        }
        return null;
    }

    private static void redefine(int serial) throws Exception {
        String file = original.replace(" 0000", " " + Integer.toString(10_000 + serial).substring(1));
        Probe.instrumentation.redefineClasses(
                new ClassDefinition(Subject.class, file.getBytes(StandardCharsets.ISO_8859_1)));
    }
}

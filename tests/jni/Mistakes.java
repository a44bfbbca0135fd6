/*
 * @test
 * @summary -Xcheck:jni names the mistakes of native code, and leaves correct code and the JDK's own alone
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.StressGC == null
 * @library /lib
 * @run main/native Mistakes
 */

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import support.Check;
import support.Child;

@SuppressWarnings("restricted")
public class Mistakes {
    float ratio;

    native void behave(int[] numbers, String text);

    native void make(String mistake, int[] numbers);

    static native void keep(long first, long second, Object object);

    static double sum(int a, float b, String text, long c, double d, int e, int f) {
        return a + b + text.length() + c + d + e + f;
    }

    Object same(Object object) {
        return object;
    }

    static class Program {
        public static void main(String[] args) throws Exception {
            System.loadLibrary("Mistakes");
            int[] numbers = {1, 2, 3, 4};
            if (args[0].equals("none")) {
                new Mistakes().behave(numbers, "text");
                useTheJdk();
            } else {
                keep(1, 2, numbers);
                new Mistakes().make(args[0], numbers);
            }
            System.out.println(Arrays.toString(numbers));
        }

        private static void useTheJdk() throws Exception {
            var packed = new ByteArrayOutputStream();
            try (var stream = new GZIPOutputStream(packed)) {
                stream.write("contents".getBytes());
            }
            byte[] unpacked = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray())).readAllBytes();
            Check.equal("contents", Files.readString(Files.write(Path.of("file"), unpacked)));
            Check.equal(0, new ProcessBuilder("true").start().waitFor());
            Check.that(ManagementFactory.getThreadMXBean().dumpAllThreads(true, true).length > 0, "there are threads");
        }
    }

    public static void main(String[] args) throws Exception {
        run("-Xcheck:jni", "none").prints("[7, 2, 9, 10]");
        run("-XX:-CheckJNICalls", "unchecked").prints("[1, 2, 3, 4]");

        warns("pending", "JNI call made with exception pending");
        warns("unchecked", "JNI call made without checking exceptions when required to from CallObjectMethod");
        warns("critical", "GetArrayLength is called in a critical section");

        fails("unattached", "GetVersion", "not attached");
        fails("other-thread", "GetVersion", "another thread's");
        fails("null", "GetObjectClass", "null where an object is needed");
        fails("wild", "GetObjectClass", "0x1234 is no reference");
        fails("kept-argument", "GetObjectClass", "a local one that has ended");
        fails("deleted-local", "GetObjectClass", "a local one that has ended");
        fails("popped", "GetObjectClass", "a local one that has ended");
        fails("deleted-global", "GetObjectClass", "has been deleted");
        fails("local-as-global", "DeleteGlobalRef", "local, not global");
        fails("no-class", "GetMethodID", "Mistakes is not a class");
        fails("no-string", "GetStringLength", "Mistakes is not a string");
        fails("field-type", "GetIntField", "Mistakes.ratio has the type float");
        fails("field-kind", "GetStaticFloatField", "not a static field");
        fails("field-holder", "GetFloatField", "java.lang.String does not have the field");
        fails("method-as-field", "GetFloatField", "not the id of a field");
        fails("field-as-method", "CallVoidMethod", "not the id of a method");
        fails("method-kind", "CallStaticObjectMethod", "not a static method");
        fails("receiver", "CallObjectMethod", "java.lang.String does not have the method");
        fails("argument", "CallObjectMethod", "0x1234 is no reference");
        fails("array-type", "GetByteArrayElements", "int[] is not an array of byte");
        fails("object-array", "GetObjectArrayElement", "not an array of objects");
        fails("overrun", "ReleaseIntArrayElements", "outside the 16 bytes");
        fails("underrun", "ReleaseIntArrayElements", "outside the 16 bytes");
        fails("critical-overrun", "ReleasePrimitiveArrayCritical", "outside the 16 bytes");
        fails("released-twice", "ReleaseIntArrayElements", "has been released");
        fails("mode", "ReleaseIntArrayElements", "7 is no mode");
    }

    private static Child.Result run(String option, String mistake) throws Exception {
        String libraries = "-Djava.library.path=" + System.getProperty("java.library.path");
        return Child.java(option, "-XX:-CreateCoredumpOnCrash", libraries, "Mistakes$Program", mistake).run();
    }

    private static void warns(String mistake, String message) throws Exception {
        Child.Result result = run("-XX:+CheckJNICalls", mistake).exits(0);
        Check.contains("WARNING in native method: " + message + "\n\tat Mistakes.make(Native Method)\n", result.out);
        Check.contains("\tat Mistakes$Program.main(Mistakes.java:", result.out);
        Check.equal(1, result.out.lines().filter(line -> line.startsWith("WARNING")).count());
    }

    private static void fails(String mistake, String function, String cause) throws Exception {
        String first = run("-Xcheck:jni", mistake).exits(1).out.lines().findFirst().orElse("");
        Check.contains("FATAL ERROR in native method: " + function + ": ", first);
        Check.contains(cause, first);
    }
}

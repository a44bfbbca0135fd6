/*
 * @test
 * @summary C throws, sees, describes and clears exceptions, and a pending one outlasts other calls
 * @library /lib
 * @run main/othervm/native Throwing
 */

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import support.Check;
import support.Child;

public class Throwing {
    static int calls;

    static native Object raise(Throwable exception);

    static native void raiseNew(Class<?> type, String message);

    static native Throwable catchFailure();

    static native void describeFailure();

    static native void callWhilePending(Throwable exception);

    static native void giveUp();

    static int fail() {
        throw new IllegalStateException("from Java");
    }

    static int count() {
        return ++calls;
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("Throwing");
        if (args.length > 0) {
            giveUp();
        }

        IOException checked = new IOException();
        Check.that(Check.thrown(IOException.class, () -> raise(checked)) == checked, "the same object arrives");
        Throwable made = Check.thrown(IOException.class, () -> raiseNew(IOException.class, "caf\u00e9"));
        Check.equal("caf\u00e9", made.getMessage());
        Check.equal("Throwing.raiseNew(Native Method)", made.getStackTrace()[0].toString());
        Check.equal(null, Check.thrown(Error.class, () -> raiseNew(Error.class, null)).getMessage());
        Check.equal("from Java", catchFailure().getMessage());

        Check.that(Check.thrown(IOException.class, () -> callWhilePending(checked)) == checked, "it is not lost");
        Check.equal(1, calls);

        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        PrintStream err = System.err;
        System.setErr(new PrintStream(printed));
        describeFailure();
        System.setErr(err);
        Check.contains("java.lang.IllegalStateException: from Java\n\tat Throwing.fail", printed.toString());

        String libraryPath = "-Djava.library.path=" + System.getProperty("test.nativepath");
        Child.Result fatal = Child.java(libraryPath, "Throwing", "fatal").run();
        Check.that(fatal.code != 0, "a fatal error ends the process");
        fatal.mentions("FATAL ERROR in native method: on purpose").mentions("at Throwing.main");
    }
}

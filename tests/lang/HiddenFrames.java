/*
 * @test
 * @summary The frame of a lambda's class is in a stack trace only on request
 * @library /lib
 * @run main/othervm HiddenFrames false
 * @run main/othervm -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames HiddenFrames true
 */

import java.util.function.Supplier;
import support.Check;

public class HiddenFrames {
    public static void main(String[] args) {
        Supplier<Throwable> maker = Throwable::new;
        String top = maker.get().getStackTrace()[0].getClassName();
        Check.equal(Boolean.valueOf(args[0]), top.contains("$$Lambda"));
    }
}

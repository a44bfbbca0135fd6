/*
 * @test
 * @summary The error for a default method that an interface has made abstract again
 * @library /lib
 * @run main/othervm AbstractAgain
 */

import static support.ClassBuilder.*;

import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class AbstractAgain {
    public interface Lenient {
        default void act() {}
    }

    public interface Strict extends Lenient {
        @Override
        void act();
    }

    public abstract static class Base implements Strict {}

    public static void main(String[] args) throws Exception {
        ClassBuilder idle = new ClassBuilder(61, PUBLIC | SUPER, "Idle", "AbstractAgain$Base");
        Class<?> loaded = new MemoryLoader(idle.constructor("AbstractAgain$Base")).loadClass("Idle");
        Base instance = (Base) loaded.getConstructor().newInstance();
        Error error = Check.thrown(AbstractMethodError.class, () -> instance.act());
        Check.equal("Method Idle.act()V is abstract", error.getMessage());

        Strict strict = instance;
        error = Check.thrown(AbstractMethodError.class, () -> strict.act());
        Check.equal(true, error.getMessage().startsWith("Receiver class Idle does not define or inherit"));
    }
}

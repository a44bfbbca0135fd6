/*
 * @test
 * @summary Scoped values follow a virtual thread across carriers, and are right again after a stack overflow
 * @requires jdk.version.major >= 25
 * @library /lib
 * @run main/othervm Scopes
 */

import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Virtual;

public class Scopes {
    static final ScopedValue<Integer> NUMBER = ScopedValue.newInstance();

    public static void main(String[] args) throws Exception {
        List<Virtual<Integer>> all = new ArrayList<>();
        for (int number = 0; number < 8; number++) {
            ScopedValue.Carrier binding = ScopedValue.where(NUMBER, number);
            all.add(Virtual.start(() -> binding.call(Scopes::sumAcrossYields)));
        }
        for (int number = 0; number < 8; number++) {
            Check.equal(2000 * number, (int) all.get(number).result());
        }
        overflow();
        Virtual.start(Scopes::overflow).result();
    }

    static int sumAcrossYields() {
        int sum = 0;
        for (int round = 0; round < 2000; round++) {
            Thread.yield();
            sum += NUMBER.get();
        }
        return sum;
    }

    static void bindDeeper() {
        ScopedValue.where(NUMBER, NUMBER.get() + 1).run(Scopes::bindDeeper);
    }

    static Void overflow() {
        ScopedValue.where(NUMBER, 7).run(() -> {
            Check.thrown(StackOverflowError.class, Scopes::bindDeeper);
            Check.equal(7, (int) NUMBER.get());
        });
        Check.equal(false, NUMBER.isBound());
        return null;
    }
}

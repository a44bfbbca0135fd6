/*
 * @test
 * @summary -ea, -da and -esa decide where assertions are checked
 * @library /lib
 * @run main/othervm -da -dsa AssertionOptions false false
 * @run main/othervm -ea -dsa AssertionOptions true false
 * @run main/othervm -ea -da:AssertionOptions -esa AssertionOptions false true
 * @run main/othervm -da -dsa -ea:... -ea:java.util... AssertionOptions true true
 */

import java.util.TreeMap;
import support.Check;

public class AssertionOptions {
    public static void main(String[] args) {
        boolean enabled = false;
        assert enabled = true;
        Check.equal(Boolean.valueOf(args[0]), enabled);
        Check.equal(Boolean.valueOf(args[1]), TreeMap.class.desiredAssertionStatus());
    }
}

/*
 * @test
 * @summary Sines and cosines stay accurate where a huge angle lies close to a multiple of a right angle
 * @library /lib
 */

import support.Check;

public class LargeAngles {
    public static void main(String[] args) {
        // The second is the double that lies closest of all to such a multiple.
        for (double angle : new double[] {0x1.81ae0dffa3b33p959, Math.scalb(6381956970095103.0, 797), 1e22}) {
            near(StrictMath.sin(angle), Math.sin(angle));
            near(StrictMath.cos(angle), Math.cos(angle));
            near(StrictMath.tan(angle), Math.tan(angle));
        }
        Check.equal(Math.sqrt(0.0013831258644536654), Math.pow(0.0013831258644536654, 0.5));
    }

    private static void near(double expected, double actual) {
        Check.that(Math.abs(expected - actual) <= 2 * Math.ulp(expected), actual + " is near " + expected);
    }
}

/*
 * @test
 * @summary Under a security manager, a class may extend a restricted class of its own protection domain
 * @requires jdk.version.major < 24
 * @library /lib
 * @run main/othervm -Djava.security.manager=allow OwnDomain
 */

import java.nio.charset.Charset;
import support.Check;

@SuppressWarnings("removal")
public class OwnDomain {
    public static void main(String[] args) throws Exception {
        SecurityManager manager = new SecurityManager() {
            @Override
            public void checkExit(int status) {}
        };
        System.setSecurityManager(manager);
        Check.equal("x-IBM1006", Charset.forName("IBM1006").name());
    }
}

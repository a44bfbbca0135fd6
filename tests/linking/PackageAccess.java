/*
 * @test
 * @summary A security manager is asked before code may name a class of a restricted package
 * @requires jdk.version.major < 24
 * @library /lib
 * @run main/othervm -Djava.security.manager=allow PackageAccess
 */

import support.Check;

@SuppressWarnings("removal")
public class PackageAccess {
    public static void main(String[] args) throws Exception {
        System.setSecurityManager(new SecurityManager() {
            @Override
            public void checkPermission(java.security.Permission permission) {}

            @Override
            public void checkPackageAccess(String name) {
                if (name.equals("java.sql")) {
                    throw new SecurityException(name);
                }
            }
        });
        Check.thrown(SecurityException.class, () -> System.out.println(java.sql.Types[].class));
        Check.thrown(SecurityException.class, () -> Class.forName("java.sql.Date"));
        Check.equal("java.util.BitSet", Class.forName("java.util.BitSet").getName());
    }
}

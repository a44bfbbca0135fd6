/*
 * @test
 * @summary The VM does not take a subclass's field for a private one of the library that has the same name
 * @requires jdk.version.major <= 21
 * @library /lib
 * @run main/othervm ShadowedFields
 */

import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.DomainCombiner;
import java.security.PrivilegedAction;
import support.Check;

@SuppressWarnings("removal")
public class ShadowedFields extends Thread {
    private final long[] inheritedAccessControlContext = {-1, -1, -1, -1};
    private DomainCombiner found;

    @Override
    public void run() {
        found = AccessController.getContext().getDomainCombiner();
    }

    public static void main(String[] args) throws InterruptedException {
        DomainCombiner combiner = (current, assigned) -> current;
        var context = new AccessControlContext(AccessController.getContext(), combiner);
        PrivilegedAction<ShadowedFields> create = ShadowedFields::new;
        ShadowedFields thread = AccessController.doPrivileged(create, context);
        thread.start();
        thread.join();
        Check.that(thread.found == combiner, "the thread has inherited its maker's context");
        Check.equal(new long[] {-1, -1, -1, -1}, thread.inheritedAccessControlContext);
    }
}

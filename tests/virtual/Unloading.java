/*
 * @test
 * @summary A frame in the heap keeps its class loaded, until it returns
 * @requires jdk.version.major >= 21
 * @library /lib
 * @run main/othervm Unloading
 */

import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import support.Check;
import support.Virtual;

public class Unloading {
    static final CountDownLatch GATE = new CountDownLatch(1);

    public static void main(String[] args) throws Exception {
        AtomicReference<Method> handOver = new AtomicReference<>(define().getDeclaredMethod("rest"));
        WeakReference<Class<?>> guest = new WeakReference<>(handOver.get().getDeclaringClass());
        Virtual<Object> resting = Virtual.start(() -> handOver.getAndSet(null).invoke(null));
        resting.await(Thread.State.WAITING);
        System.gc();
        Check.that(guest.get() != null, "the class is still loaded");
        GATE.countDown();
        Check.equal("rested", resting.result());
        resting.thread.join();
        for (int attempt = 0; attempt < 20 && guest.get() != null; attempt++) {
            System.gc();
            Thread.sleep(10);
        }
        Check.equal(null, guest.get());
    }

    static Class<?> define() throws Exception {
        try (InputStream file = Unloading.class.getResourceAsStream("Guest.class")) {
            return MethodHandles.lookup().defineHiddenClass(file.readAllBytes(), true).lookupClass();
        }
    }
}

class Guest {
    static String rest() throws InterruptedException {
        Unloading.GATE.await();
        return "rested";
    }
}

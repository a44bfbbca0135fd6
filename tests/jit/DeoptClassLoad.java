/*
 * @test
 * @summary Compiled code that assumed one implementation stays right when a second is loaded under it: mid-loop, in
 *     a callee, or by another thread
 * @requires vm.opt.StressGC == null
 * @library /lib
 * @build DeoptClassLoad
 * @run driver support.Transcript DeoptClassLoad
 */

/*
 * @test id=stress
 * @summary The same, with forced collections far enough apart for it to finish
 * @requires vm.opt.StressGC != null
 * @library /lib
 * @build DeoptClassLoad
 * @run driver support.Transcript -XX:StressGC=2000 DeoptClassLoad
 */

import java.lang.reflect.Array;

@SuppressWarnings("unchecked")
public class DeoptClassLoad {
    static class A {
        int f(int x) {
            return x + 1;
        }
    }

    static class A2 extends A {
        @Override
        int f(int x) {
            return x * 2;
        }
    }

    interface B {
        long g(long x);
    }

    static class B1 implements B {
        public long g(long x) {
            return x ^ 5;
        }
    }

    abstract static class C {
        abstract int h();

        int twice() {
            return h() + h();
        }
    }

    static class C1 extends C {
        int h() {
            return 1;
        }
    }

    static class C2 extends C {
        int h() {
            return 50;
        }
    }

    static class D {
        int id() {
            return 1;
        }
    }

    static class D2 extends D {
        @Override
        int id() {
            return 2;
        }
    }

    static class E {}

    static class E2 extends E {}

    interface F {
        default int k() {
            return 3;
        }
    }

    static class F1 implements F {}

    static class F2 extends F1 {
        public int k() {
            return 4;
        }
    }

    static A a = new A();
    static B b = new B1();
    static C c = new C1();
    static volatile D d = new D();
    static volatile long spins;
    static int sideEffects;
    static Runnable hook;
    static final Runnable[] IDLE = {() -> {}, () -> sideEffects += 0, () -> sideEffects *= 1};

    /** By name, so that nothing loads the class early. */
    static <T> T load(String name) {
        try {
            return (T) Class.forName("DeoptClassLoad$" + name).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long midLoop(int n, int when) {
        long sum = 0;
        for (int i = 0; i < n; i++) {
            if (i == when) {
                a = load("A2");
            }
            sum += a.f(i);
        }
        return sum;
    }

    static long callOut() {
        sideEffects++;
        hook.run();
        return 7;
    }

    static double inner(long x, double y) {
        return y * 2 + (b.g(x) + callOut() * b.g(x + 1));
    }

    static double outer(int i) {
        float kept = i * 0.5f;
        synchronized (IDLE) {
            return kept + inner((long) i << 20, i / 4.0) + b.g(i) + (Thread.holdsLock(IDLE) ? 1 : 0);
        }
    }

    static long recurse(int depth) {
        if (depth == 0) {
            hook.run();
            return 0;
        }
        int before = c.twice();
        try {
            return recurse(depth - 1) + before + c.twice();
        } catch (IllegalStateException e) {
            if (depth < 100) {
                throw e;
            }
            return -c.twice();
        }
    }

    static int exact(E[] array, E e) {
        array[0] = e;
        return (e.getClass() == E.class ? 1 : 2) + (array.getClass() == E[].class ? 10 : 20);
    }

    static int viaDefault(F1 f) {
        return f.k();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 300; i++) {
            midLoop(5000, -1);
        }
        System.out.println("loaded mid-loop: " + midLoop(3_000_000, 2_500_000));

        double sum = 0;
        for (int i = 0; i < 600_000; i++) {
            hook = IDLE[i % 3];
            sum += outer(i & 1023);
        }
        hook = () -> b = x -> - x;
        System.out.println("loaded in a callee, values on the stack: " + (long) sum + " " + (long) (outer(1001) * 2)
                + ", calls " + sideEffects + ", held " + Thread.holdsLock(IDLE));

        long total = 0;
        for (int i = 0; i < 6000; i++) {
            hook = IDLE[i % 3];
            total += recurse(200);
        }
        hook = () -> {
            c = load("C2");
            System.gc();
            throw new IllegalStateException();
        };
        System.out.println("loaded under 200 frames, then thrown through them: " + total + " " + recurse(200));

        Thread spinner = new Thread(() -> {
            while (d.id() == 1) {
                spins++;
            }
        });
        spinner.setDaemon(true);
        spinner.start();
        while (spins < 3_000_000) {
            Thread.sleep(5);
        }
        Thread.sleep(100);
        d = load("D2");
        spinner.join(10_000);
        System.out.println("loaded by another thread: " + spinner.getState());

        total = 0;
        E[] array = new E[1];
        F1 f1 = new F1();
        for (int i = 0; i < 1_000_000; i++) {
            total += exact(array, new E()) + viaDefault(f1);
        }
        E e2 = load("E2");
        E[] narrow = (E[]) Array.newInstance(e2.getClass(), 1);
        System.out.println(
                "a leaf class gains a subclass: " + total + " " + exact(array, e2) + " " + exact(narrow, e2));
        try {
            System.out.println("store check: " + exact(narrow, new E()));
        } catch (ArrayStoreException e) {
            System.out.println("store check: " + e.getClass().getName());
        }
        System.out.println("a default gains an override: " + viaDefault(load("F2")) + " " + viaDefault(f1));
    }
}

/*
 * @test id=calls
 * @summary Native methods behave the same before and after they have been given stubs
 * @library /lib
 * @run main/othervm/native WarmNatives
 * @run main/othervm/native -Xmx16m WarmNatives
 */

/*
 * @test id=floatMode
 * @summary A mode that a native method leaves behind does not reach Java code through a stub
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run main/othervm/native WarmNatives floatMode
 */

import static support.ClassBuilder.*;

import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class WarmNatives {
    /** Several times what a method needs to get its stub. */
    private static final int CALLS = 400;

    private static int counter;

    /** The functions of these five return all of their argument. */
    static native boolean asBoolean(long bits);

    static native byte asByte(long bits);

    static native char asChar(long bits);

    static native short asShort(long bits);

    static native int asInt(long bits);

    static native float half(float value);

    static native double half(double value);

    /** More integers and more floats than there are registers for. */
    native String describe(byte b, float f1, char c, double d1, short s, float f2, int i, double d2, long l, float f3,
            boolean z, double d3, String text, float f4, Object nothing, double d4, float f5, long last, double d5);

    static native Class<?> ownClass();

    /** Runs the action, and then gives the argument that `index` picks. */
    static native Object pickAfter(Runnable action, int index, Object a, Object b, Object c, Object d, Object e,
            Object f, Object g, Object h);

    static native Object call(Supplier<?> supplier);

    static synchronized native Object callLocked(Supplier<?> supplier);

    /** Its function throws, and returns an object all the same. */
    static native Object fail(String message);

    static native void keepWeakly(Object object);

    static native Object weaklyKept();

    /** Returns its argument from the newest of several frames, none of which it pops. */
    static native Object leaveFrames(Object object);

    /** Makes so many handles, runs the action within a pushed frame, and says whether all are still good. */
    static native boolean holdHandles(int count, Runnable action);

    static native void popUnpushedFrame();

    static native void roundUpwards();

    synchronized native void enterOwnMonitor();

    native void exitOwnMonitor();

    static native int registered();

    /** Binds the method `registered` of that class. */
    static native void register(Class<?> owner, int version);

    static native void unregister();

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("WarmNatives");
        if (List.of(args).contains("floatMode")) {
            repeat(WarmNatives::floatMode);
            return;
        }
        repeat(WarmNatives::values);
        repeat(WarmNatives::exceptions);
        repeat(WarmNatives::stackWalks);
        repeat(WarmNatives::monitors);
        repeat(WarmNatives::builtIns);
        repeat(WarmNatives::swappedCopies);
        collections();
        weakResults();
        handles();
        rebinding();
        unloading();
        overflow();
        contention();
    }

    private static void repeat(Runnable check) {
        for (int i = 0; i < CALLS; i++) {
            check.run();
        }
    }

    private static void values() {
        long bits = 0x7654_3210_fedc_ba98L;
        Check.that(asBoolean(bits) && !asBoolean(0x100), "a boolean is the low byte");
        Check.equal((byte) bits, asByte(bits));
        Check.equal((char) bits, asChar(bits));
        Check.equal((short) bits, asShort(bits));
        Check.equal((int) bits, asInt(bits));
        Check.equal(-1.25, half(-2.5f));
        Check.equal(1e300, half(2e300));
        Check.equal(WarmNatives.class, ownClass());
        String described = new WarmNatives().describe((byte) -1, 1, '\uffff', 2, (short) -3, 3, -4, 4, -1L << 40, 5,
                true, 6, "text", 7, null, 8, 9, 1L << 50, 10);
        Check.equal("-1 65535 -3 -4 -1099511627776 1 text null 1125899906842624 1 2 3 4 5 6 7 8 9 10", described);
    }

    private static Object refuse() {
        throw new IllegalStateException("refused");
    }

    private static void exceptions() {
        Error error = Check.thrown(Error.class, () -> fail("on purpose"));
        Check.equal("on purpose", error.getMessage());
        Check.equal("fail", error.getStackTrace()[0].getMethodName());
        Check.thrown(IllegalStateException.class, () -> call(WarmNatives::refuse));
        Check.thrown(IllegalStateException.class, () -> callLocked(WarmNatives::refuse));
        Check.that(!Thread.holdsLock(WarmNatives.class), "an exception releases the monitor");
    }

    private static List<String> nativeFrames() {
        return StackWalker.getInstance().walk(frames -> frames.filter(StackWalker.StackFrame::isNativeMethod)
                .map(StackWalker.StackFrame::getMethodName)
                .limit(2)
                .toList());
    }

    private static void stackWalks() {
        Check.equal(List.of("call", "callLocked"), callLocked(() -> call(WarmNatives::nativeFrames)));
    }

    private static void floatMode() {
        roundUpwards();
        Check.equal(1.0, half(2.0) + half(1e-30));
    }

    private static void monitors() {
        Check.equal(true, callLocked(() -> Thread.holdsLock(WarmNatives.class)));
        Check.equal(true, callLocked(() -> callLocked(() -> Thread.holdsLock(WarmNatives.class))));
        Check.that(!Thread.holdsLock(WarmNatives.class), "the monitor is released");

        WarmNatives owner = new WarmNatives();
        owner.enterOwnMonitor();
        Check.that(Thread.holdsLock(owner), "what JNI has entered outlasts the method's own entry");
        synchronized (owner) {
            owner.enterOwnMonitor();
            owner.exitOwnMonitor();
            owner.exitOwnMonitor();
            synchronized (owner) {
                owner.enterOwnMonitor();
                owner.exitOwnMonitor();
            }
            Check.that(Thread.holdsLock(owner), "the outer block still has the monitor");
        }
        Check.that(!Thread.holdsLock(owner), "all entries have been undone");
    }

    /** These natives are the VM's own. */
    private static void builtIns() {
        Object numbers = Array.newInstance(long.class, 3);
        Array.set(numbers, 2, -7);
        Check.equal(Long.valueOf(-7), Array.get(numbers, Array.getLength(numbers) - 1));
        Check.thrown(ArrayIndexOutOfBoundsException.class, () -> Array.get(numbers, 3));
        Check.thrown(NullPointerException.class, () -> Array.getLength(null));
        Check.thrown(IllegalArgumentException.class, () -> Array.set(numbers, 0, 1.5));
        Check.thrown(IllegalMonitorStateException.class, numbers::notify);
        Check.equal(numbers.hashCode(), System.identityHashCode(numbers));

        WeakReference<Object> reference = new WeakReference<>(numbers);
        reference.clear();
        Check.that(reference.refersTo(null), "the reference is cleared");
    }

    private static void swappedCopies() {
        int count = 37;
        ByteBuffer source = ByteBuffer.allocateDirect(8 * count).order(ByteOrder.BIG_ENDIAN);
        for (int i = 0; i < source.capacity(); i++) {
            source.put(i, (byte) (7 * i));
        }
        short[] shorts = new short[count];
        int[] ints = new int[count];
        long[] longs = new long[count];
        source.asShortBuffer().get(shorts);
        source.asIntBuffer().get(ints);
        source.asLongBuffer().get(longs);
        for (int i = 0; i < count; i++) {
            Check.equal(source.getShort(2 * i), shorts[i]);
            Check.equal(source.getInt(4 * i), ints[i]);
            Check.equal(source.getLong(8 * i), longs[i]);
        }
    }

    private static void collections() {
        for (int i = 0; i < CALLS; i++) {
            Object[] given = new Object[8];
            Arrays.setAll(given, index -> index == 3 ? null : new int[index]);
            Runnable action = i % 25 == 0 ? System::gc : () -> counter += new byte[50_000].length;
            Object picked = pickAfter(action, i % 8, given[0], given[1], given[2], given[3], given[4], given[5],
                    given[6], given[7]);
            Check.that(picked == given[i % 8], "an argument follows its object");
        }
    }

    private static void weakResults() {
        AtomicReference<Object> holder = new AtomicReference<>(new Object());
        keepWeakly(holder.get());
        repeat(() -> Check.that(weaklyKept() == holder.get(), "a weak reference gives its object"));
        holder.set(null);
        System.gc();
        Check.equal(null, weaklyKept());
    }

    /** Between them, the counts put the top of the handles at every place of a segment. */
    private static void handles() {
        Runnable inner = () -> {
            popUnpushedFrame();
            Check.equal(WarmNatives.class, ownClass());
            Check.equal("kept", leaveFrames("kept"));
        };
        for (int count = 0; count < 1100; count++) {
            Check.that(holdHandles(count, inner), "an inner call leaves the outer one's handles alone");
        }
        AtomicReference<Object> holder = new AtomicReference<>(new Object());
        WeakReference<Object> reference = new WeakReference<>(call(() -> holder.getAndSet(null)));
        System.gc();
        Check.that(reference.refersTo(null), "no handle outlasts its call");
    }

    private static void rebinding() {
        for (int version : new int[] {1, 2, 1}) {
            register(WarmNatives.class, version);
            repeat(() -> Check.equal(version, registered()));
        }
        unregister();
        Check.thrown(UnsatisfiedLinkError.class, WarmNatives::registered);
        repeat(WarmNatives::values);
    }

    private static WeakReference<ClassLoader> warmPlugin(int version) throws Throwable {
        int nativeFlag = 0x100;
        MemoryLoader loader = new MemoryLoader(new ClassBuilder(61, PUBLIC, "Plugin", OBJECT)
                .method(PUBLIC | STATIC | nativeFlag, "registered", "()I", null));
        register(loader.loadClass("Plugin"), version);
        for (int i = 0; i < CALLS; i++) {
            Check.equal(version, loader.call("Plugin", "registered"));
        }
        return new WeakReference<>(loader);
    }

    /** A class may get the very memory of one that has gone, but not its stub. */
    private static void unloading() throws Throwable {
        for (int round = 0; round < 6; round++) {
            WeakReference<ClassLoader> loader = warmPlugin(1 + round % 2);
            System.gc();
            Check.that(loader.refersTo(null), "a stub does not keep its class loaded");
        }
    }

    private static Object recurse() {
        return callLocked(WarmNatives::recurse);
    }

    private static void overflow() throws InterruptedException {
        AtomicBoolean hasRecovered = new AtomicBoolean();
        Runnable work = () -> {
            Check.thrown(StackOverflowError.class, WarmNatives::recurse);
            hasRecovered.set(!Thread.holdsLock(WarmNatives.class));
        };
        repeat(WarmNatives::monitors);
        Thread thread = new Thread(null, work, "deep", 512 * 1024);
        thread.start();
        thread.join();
        Check.that(hasRecovered.get(), "the overflow is caught, and releases the monitor");
    }

    /** Threads go in and out of native code, while another stops them. */
    private static void contention() throws InterruptedException {
        int rounds = 5_000;
        counter = 0;
        Runnable work = () -> {
            for (int i = 0; i < rounds; i++) {
                int[] one = (int[]) call(() -> new int[] {1});
                callLocked(() -> counter += one[0]);
            }
        };
        List<Thread> threads = List.of(new Thread(work), new Thread(work), new Thread(work));
        threads.forEach(Thread::start);
        for (int i = 0; i < 20; i++) {
            threads.forEach(Thread::getStackTrace);
            System.gc();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        Check.equal(threads.size() * rounds, counter);
    }
}

/*
 * @test
 * @summary A native agent tags objects, walks the heap, hears of events, samples stacks, and is told of its mistakes
 * @library /lib
 * @run main/othervm/native NativeAgent
 */

import com.sun.tools.attach.VirtualMachine;
import java.nio.file.Path;
import support.Check;
import support.Child;

public class NativeAgent {
    /** The places of the agent's counters. */
    private static final int FREED_TAGS = 0;
    private static final int COLLECTIONS = 1;
    private static final int SAMPLED_BYTES = 2;
    private static final int WAITS = 3;
    private static final int ATTACHES = 4;

    static volatile Object sink;

    record Node(Node next) {}

    public static void main(String[] args) throws Exception {
        Path library = Path.of(System.getProperty("test.nativepath"), "libNativeAgent.so");
        if (args.length == 0) {
            String agent = "-agentpath:" + library;
            Child child = Child.java(agent + "=hello", "-Djdk.attach.allowAttachSelf", "-XX:+EnableDynamicAgentLoading",
                    "-Dtest.nativepath=" + library.getParent(), "NativeAgent", "child");
            child.run().exits(0).mentions("unloaded");
            Child.java(agent + "=refuse", "NativeAgent").run().exits(1);
            Child.java(agent + ".absent", "NativeAgent").run().exits(1).mentions("Could not find agent library");
            return;
        }
        Check.equal("hello", System.getProperty("java.vm.info"));
        Check.equal("10 21 23 25 31 50 99 100 103", mistakes());
        tagsAndWalks();
        events();
        Check.equal("spin", hottestMethod());
        VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgentPath(library.toString());
        Check.equal(1, counter(ATTACHES));
    }

    static void tagsAndWalks() throws InterruptedException {
        sink = new Node(new Node(new Node(null)));
        Check.equal(3, countInstances(Node.class, null));
        Check.equal(2, countInstances(Node.class, sink));
        tagNewObject(5);
        tagNewObject(6);
        System.gc();
        while (counter(FREED_TAGS) != 5 + 6) {
            Thread.sleep(5);
        }
        Check.that(counter(COLLECTIONS) > 0, "the agent hears of the collection");
    }

    static void tagNewObject(long tag) {
        tag(new Object(), tag);
    }

    static void events() throws InterruptedException {
        watchThisThread(true);
        for (int count = 0; count < 10; count++) {
            sink = new byte[100_000];
        }
        synchronized (sink) {
            sink.wait(1);
        }
        watchThisThread(false);
        Check.equal(1, counter(WAITS));
        Check.that(counter(SAMPLED_BYTES) >= 100_000, "a large array is sampled");
    }

    static String hottestMethod() {
        startProfiling();
        String name = null;
        for (long seed = 1; name == null; name = sampledMethod()) {
            seed = spin(seed);
            sink = seed;
        }
        return name;
    }

    static long spin(long seed) {
        for (int count = 0; count < 1_000_000; count++) {
            seed = seed * 31 + (seed >>> 7);
        }
        return seed;
    }

    static native String mistakes();

    static native long counter(int index);

    static native void tag(Object object, long tag);

    /** In the whole heap, or else among what `start` leads to. */
    static native int countInstances(Class<?> type, Object start);

    static native void watchThisThread(boolean isWatched);

    static native void startProfiling();

    /** Null until there are enough samples, and then the method that most of them have on top. */
    static native String sampledMethod();
}

/*
 * @test
 * @summary Threads rewire a shared graph at random, and check it against a model that holds no references
 * @library /lib
 * @requires java.vm.name ~= ".*bromo.*"
 * @run main/othervm -Xmx64m -XX:+VerifyHeap Mutator 1 40000
 * @run main/othervm -Xmx24m -XX:+VerifyHeap Mutator 2 40000
 * @run main/othervm -Xmx64m -XX:+VerifyHeap -XX:StressEvacuation=100 -XX:G1PeriodicGCInterval=1 Mutator 3 20000
 * @run main/othervm -Xmx128m -XX:+VerifyHeap -XX:StressGC=40 -XX:ParallelGCThreads=4 Mutator 4 10000
 */

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import support.Check;

/** The arguments are a seed, and the number of steps for each thread. */
public final class Mutator implements Runnable {
    static final int THREADS = 4;
    static final int ROOTS = 512;
    static final int EDGES = 4;
    static final int WALK = 6;
    static final VarHandle ELEMENT = MethodHandles.arrayElementVarHandle(Node[].class);

    /** Each node is its own model: its ids say what its references must lead to, and its id says what it must hold. */
    static final class Node {
        final long id;
        final int hash;
        final long[] payload;
        final long[] edgeIds = new long[EDGES];
        Node[] edges = new Node[EDGES];
        WeakReference<Node> weak;
        long weakId;

        Node(long id, int length) {
            this.id = id;
            payload = new long[length];
            payload[0] = id;
            payload[length - 1] = id;
            hash = id % 3 == 0 ? System.identityHashCode(this) : 0;
        }

        void verify(long expectedId) {
            Check.equal(expectedId, id);
            Check.equal(id, payload[0]);
            Check.equal(id, payload[payload.length - 1]);
            Check.equal(hash, id % 3 == 0 ? System.identityHashCode(this) : 0);
        }

        /** The caller holds this node's monitor. */
        Node follow(int edge) {
            Node target = edges[edge];
            Check.equal(edgeIds[edge], target == null ? 0 : target.id);
            if (target != null) {
                target.verify(edgeIds[edge]);
            }
            return target;
        }
    }

    private static final Node[] SHARED = new Node[ROOTS];

    private final SplittableRandom random;
    private final long steps;
    private long nextId;

    Mutator(int number, long seed, long steps) {
        random = new SplittableRandom(seed * THREADS + number);
        nextId = (long) (number + 1) << 48;
        this.steps = steps;
    }

    /** Mostly small, sometimes too large for a buffer, and now and then humongous. */
    private Node create() {
        int kind = random.nextInt(4_000);
        return new Node(nextId++, 1 + random.nextInt(kind == 0 ? 100_000 : kind < 40 ? 4_000 : 100));
    }

    private Node pick() {
        Node node = (Node) ELEMENT.getAcquire(SHARED, random.nextInt(ROOTS));
        for (int hops = random.nextInt(WALK); node != null && hops > 0; hops--) {
            Node next;
            synchronized (node) {
                next = node.follow(random.nextInt(EDGES));
            }
            if (next == null) {
                break;
            }
            node = next;
        }
        return node == null ? create() : node;
    }

    /** Stores in each of the ways that need a barrier. Returns what was there. */
    private Node link(Node from, Node to) {
        int edge = random.nextInt(EDGES);
        synchronized (from) {
            Node old = from.follow(edge);
            switch (random.nextInt(5)) {
                case 0 -> Check.equal(true, ELEMENT.compareAndSet(from.edges, edge, old, to));
                case 1 -> System.arraycopy(new Node[] {to}, 0, from.edges, edge, 1);
                case 2 -> {
                    from.edges = random.nextBoolean() ? from.edges.clone() : Arrays.copyOf(from.edges, EDGES);
                    from.edges[edge] = to;
                }
                default -> from.edges[edge] = to;
            }
            from.edgeIds[edge] = to == null ? 0 : to.id;
            return old;
        }
    }

    /** Swaps the node's weak reference, and makes what the old one led to strong again, if it is still there. */
    private void reviveThrough(Node node, Node next) {
        Node revived;
        synchronized (node) {
            revived = node.weak == null ? null : node.weak.get();
            if (revived != null) {
                revived.verify(node.weakId);
            }
            node.weak = new WeakReference<>(next);
            node.weakId = next.id;
        }
        link(pick(), revived);
    }

    @Override
    public void run() {
        for (long step = 0; step < steps; step++) {
            switch (random.nextInt(16)) {
                case 0, 1 -> ELEMENT.setRelease(SHARED, random.nextInt(ROOTS), create());
                case 2, 3, 4, 5, 6 -> link(pick(), create());
                case 7 -> link(pick(), pick());
                // Moves the only reference from one object to another, which concurrent marking must not miss.
                case 8, 9, 10 -> link(pick(), link(pick(), null));
                case 11 -> reviveThrough(pick(), pick());
                default -> link(create(), pick());
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int number = 0; number < THREADS; number++) {
            Thread thread = new Thread(new Mutator(number, Long.parseLong(args[0]), Long.parseLong(args[1])));
            thread.setUncaughtExceptionHandler((failed, exception) -> {
                exception.printStackTrace();
                Runtime.getRuntime().halt(1);
            });
            thread.start();
            threads.add(thread);
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }
}

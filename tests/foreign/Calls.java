/*
 * @test
 * @summary Downcalls and upcalls pass every kind of value, in every tier
 * @requires jdk.version.major >= 21
 * @enablePreview
 * @library /lib
 * @run main/othervm/native --enable-native-access=ALL-UNNAMED Calls
 * @run main/othervm/native --enable-native-access=ALL-UNNAMED -Xbatch -XX:CompileThresholdScaling=0.02 Calls
 */

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import support.Check;
import support.Virtual;

@SuppressWarnings({"preview", "restricted"})
public class Calls {
    static {
        System.loadLibrary("Calls");
    }

    static final Linker LINKER = Linker.nativeLinker();
    static final MemoryLayout MIXED = MemoryLayout.structLayout(JAVA_LONG, JAVA_DOUBLE);
    static final MemoryLayout LARGE = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(5, JAVA_LONG));
    static final FunctionDescriptor MANY = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT, JAVA_DOUBLE, JAVA_LONG,
            JAVA_FLOAT, JAVA_SHORT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE,
            JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT);
    static final double WEIGHT = 462;

    static final MethodHandle NEGATE = link("negate", FunctionDescriptor.of(JAVA_BYTE, JAVA_BYTE));
    static final MethodHandle IS_ODD = link("is_odd", FunctionDescriptor.of(JAVA_BOOLEAN, JAVA_INT));
    static final MethodHandle HALVE = link("halve", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT));
    static final MethodHandle WEIGH = link("weigh", MANY);
    static final MethodHandle SWAP = link("swap", FunctionDescriptor.of(MIXED, MIXED));
    static final MethodHandle REVERSE = link("reverse", FunctionDescriptor.of(LARGE, LARGE));
    static final MethodHandle ADD_PAIRS = link("add_pairs",
            FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT, JAVA_INT, JAVA_DOUBLE, JAVA_INT, JAVA_DOUBLE),
            Linker.Option.firstVariadicArg(1));
    static final MethodHandle FAIL_WITH =
            link("fail_with", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
    static final MethodHandle CALL_WEIGH = link("call_weigh", FunctionDescriptor.of(JAVA_DOUBLE, ADDRESS));
    static final MethodHandle CALL_SWAP = link("call_swap", FunctionDescriptor.of(JAVA_DOUBLE, ADDRESS));
    static final MethodHandle CALL_ON_NEW_THREAD = link("call_on_new_thread", FunctionDescriptor.ofVoid(ADDRESS));

    static volatile Thread visitor;

    static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(SymbolLookup.loaderLookup().find(name).orElseThrow(), type, options);
    }

    static MemorySegment stub(String name, FunctionDescriptor type, Arena arena) throws ReflectiveOperationException {
        MethodHandle target = MethodHandles.lookup().findStatic(Calls.class, name, type.toMethodType());
        return LINKER.upcallStub(target, type, arena);
    }

    public static void main(String[] args) throws Throwable {
        try (Arena arena = Arena.ofShared()) {
            MemorySegment weigh = stub("weigh", MANY, arena);
            MemorySegment swap = stub("swap", FunctionDescriptor.of(MIXED, MIXED), arena);
            for (int round = 0; round < 400; round++) {
                primitives(round);
                structs(arena, round);
                Check.equal(WEIGHT, (double) CALL_WEIGH.invokeExact(weigh));
                Check.equal(40.3, (double) CALL_SWAP.invokeExact(swap));
            }
            MemorySegment visit = stub("visit", FunctionDescriptor.ofVoid(), arena);
            CALL_ON_NEW_THREAD.invokeExact(visit);
            Check.that(visitor.isDaemon() && !visitor.isAlive(), "the C thread was attached until it ended");
            Check.equal(WEIGHT, (double) Virtual.start(() -> callWeigh(weigh)).result());
        }
    }

    static double callWeigh(MemorySegment function) {
        try {
            return (double) CALL_WEIGH.invokeExact(function);
        } catch (Throwable failure) {
            throw new AssertionError(failure);
        }
    }

    static void primitives(int round) throws Throwable {
        Check.equal((byte) -round, (byte) NEGATE.invokeExact((byte) round));
        Check.equal(round % 2 == 1, (boolean) IS_ODD.invokeExact(round));
        Check.equal(round / 2.0, (float) HALVE.invokeExact((float) round));
        Check.equal(WEIGHT,
                (double) WEIGH.invokeExact(1, 2.0, 3L, 4f, (short) -5, 6, 7, 8, 9,
                        1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 10.0, 11));
        Check.equal(round + 3.75, (double) ADD_PAIRS.invokeExact(2, round, 0.5, 3, 0.25));
    }

    static void structs(Arena arena, int round) throws Throwable {
        MemorySegment pair = arena.allocate(MIXED);
        pair.set(JAVA_LONG, 0, round);
        pair.set(JAVA_DOUBLE, 8, 9);
        MemorySegment swapped = (MemorySegment) SWAP.invokeExact((SegmentAllocator) arena, pair);
        Check.equal(9, swapped.get(JAVA_LONG, 0));
        Check.equal(round, swapped.get(JAVA_DOUBLE, 8));

        MemorySegment large = arena.allocate(LARGE).copyFrom(MemorySegment.ofArray(new long[] {1, 2, 3, 4, round}));
        MemorySegment reversed = (MemorySegment) REVERSE.invokeExact((SegmentAllocator) arena, large);
        Check.equal(new long[] {round, 4, 3, 2, 1}, reversed.toArray(JAVA_LONG));

        MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
        Check.equal(-1, (int) FAIL_WITH.invokeExact(state, round));
        Check.equal(round, state.get(JAVA_INT, 0));
    }

    static double weigh(int a, double b, long c, float d, short e, int f, int g, int h, int i, double j, double k,
            double l, double m, double n, double o, double p, int q) {
        // The frames beyond the C code are walked, and a virtual thread stays where it is.
        Check.that(StackWalker.getInstance().walk(frames -> frames.count()) > 1, "it has callers");
        Thread.yield();
        return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i
                + j + k + l + m + n + o + 10 * p + 11 * q;
    }

    static MemorySegment swap(MemorySegment pair) {
        MemorySegment swapped = Arena.ofAuto().allocate(MIXED);
        swapped.set(JAVA_LONG, 0, (long) pair.get(JAVA_DOUBLE, 8));
        swapped.set(JAVA_DOUBLE, 8, pair.get(JAVA_LONG, 0));
        return swapped;
    }

    static void visit() {
        System.gc();
        visitor = Thread.currentThread();
    }
}

/*
 * @test
 * @summary A floating-point mode that a foreign function sets reaches neither its upcalls nor its caller
 * @requires jdk.version.major >= 21
 * @enablePreview
 * @library /lib
 * @run main/othervm/native --enable-native-access=ALL-UNNAMED -XX:+IgnoreUnrecognizedVMOptions
 *     -XX:+RestoreMXCSROnJNICalls Modes
 */

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import support.Check;

@SuppressWarnings({"preview", "restricted"})
public class Modes {
    static final Linker LINKER = Linker.nativeLinker();
    static final int ROUND_UP = 0x5f80;
    static final long THIRD = 0x3fd5555555555555L;

    static volatile double three = 3;
    static long third;

    static void divide() {
        third = Double.doubleToRawLongBits(1 / three);
    }

    static MethodHandle link(String name, FunctionDescriptor type) {
        return LINKER.downcallHandle(SymbolLookup.loaderLookup().find(name).orElseThrow(), type);
    }

    public static void main(String[] args) throws Throwable {
        System.loadLibrary("Modes");
        MethodType action = MethodType.methodType(void.class);
        MethodHandle divide = MethodHandles.lookup().findStatic(Modes.class, "divide", action);
        MemorySegment upcall = LINKER.upcallStub(divide, FunctionDescriptor.ofVoid(), Arena.global());
        MethodHandle callInMode = link("call_in_mode", FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS));
        Check.equal(ROUND_UP, (int) callInMode.invokeExact(ROUND_UP, upcall));
        Check.equal(THIRD, third);

        MethodHandle leaveMode = link("leave_mode", FunctionDescriptor.of(JAVA_LONG, JAVA_INT, JAVA_LONG));
        Check.equal(Long.MIN_VALUE, (long) leaveMode.invokeExact(ROUND_UP, Long.MIN_VALUE));
        divide();
        Check.equal(THIRD, third);
    }
}

/*
 * @test
 * @summary Collections go on during a downcall, and a critical one can be given the heap
 * @requires jdk.version.major >= 25
 * @library /lib
 * @run main/othervm --enable-native-access=ALL-UNNAMED Safepoints
 */

import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import support.Check;

@SuppressWarnings("restricted")
public class Safepoints {
    static final Linker LINKER = Linker.nativeLinker();

    static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options);
    }

    public static void main(String[] args) throws Throwable {
        MethodHandle length = link("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(true));
        MemorySegment text = MemorySegment.ofArray("in the heap\0".getBytes(StandardCharsets.US_ASCII));
        Check.equal(8, (long) length.invokeExact(text.asSlice(3)));

        FunctionDescriptor onSemaphore = FunctionDescriptor.of(JAVA_INT, ADDRESS);
        MethodHandle post = link("sem_post", onSemaphore);
        MemorySegment semaphore = Arena.global().allocate(64, 8);
        link("sem_init", onSemaphore.appendArgumentLayouts(JAVA_INT, JAVA_INT)).invoke(semaphore, 0, 0);
        Thread main = Thread.currentThread();
        new Thread(() -> {
            try {
                while (!main.getStackTrace()[0].getMethodName().equals("await")) {
                    Thread.sleep(1);
                }
                System.gc();
                post.invoke(semaphore);
            } catch (Throwable failure) {
                throw new AssertionError(failure);
            }
        }).start();
        Check.equal("moved 0", await(link("sem_wait", onSemaphore), semaphore));
    }

    static String await(MethodHandle wait, MemorySegment semaphore) throws Throwable {
        StringBuilder young = new StringBuilder("moved ");
        int result = (int) wait.invokeExact(semaphore);
        return young.append(result).toString();
    }
}

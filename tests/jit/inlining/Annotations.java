/*
 * @test
 * @summary ForceInline, DontInline and Stable count in the boot loader's classes, and in no others
 * @requires java.vm.name ~= ".*bromo.*"
 * @modules java.base/jdk.internal.vm.annotation
 * @library /lib
 * @run driver Annotations
 */

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Stable;
import support.Child;

public class Annotations {
    static class Annotated {
        @Stable
        static MethodHandle handle;

        @ForceInline
        static int forced(int x) {
            return x * 31 + (x >> 3);
        }

        @DontInline
        static int forbidden(int x) {
            return x;
        }

        static int target(int x) {
            return x + 1;
        }

        static int root(int x) throws Throwable {
            return forbidden(x) + (int) handle.invokeExact(x) + (x % 1000 == 999 ? forced(x) : 0);
        }

        public static void main(String[] args) throws Throwable {
            MethodType type = MethodType.methodType(int.class, int.class);
            handle = MethodHandles.lookup().findStatic(Annotated.class, "target", type);
            for (int i = 0; i < 10_000; i++) {
                root(i);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (String policy : new String[] {InlineTree.BY_FREQUENCY, InlineTree.BY_BENEFIT}) {
            new InlineTree(Annotated.class, policy, "-Xbootclasspath/a:" + Child.CLASS_PATH)
                    .decides("forced", "inline: it is marked ForceInline, or is a lambda form")
                    .decides("forbidden", "call: it is marked DontInline")
                    .decides("target", "inline: within MaxTrivialSize");
            new InlineTree(Annotated.class, policy)
                    .has(1, "::forced -> call")
                    .decides("forbidden", "inline: within MaxTrivialSize")
                    .decides("target");
        }
    }
}

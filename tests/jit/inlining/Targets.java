/*
 * @test
 * @summary A call finds its target by the class hierarchy, by its profile or through a constant method handle
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver Targets
 */

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;

public class Targets {
    static class Shape {
        int neverOverridden() {
            return 1;
        }

        int one() {
            return 0;
        }

        int two() {
            return 0;
        }

        int dominant() {
            return 0;
        }

        int many() {
            return 0;
        }
    }

    static class Square extends Shape {
        @Override
        int one() {
            return 4;
        }

        @Override
        int two() {
            return 4;
        }

        @Override
        int dominant() {
            return 4;
        }

        @Override
        int many() {
            return 4;
        }
    }

    static class Circle extends Shape {}

    static class Star extends Shape {}

    static class Receivers {
        static Shape[] shapes = {new Square(), new Circle(), new Star(), new Shape()};

        static int root(int x) {
            Shape any = shapes[x & 3];
            Shape mostlySquare = shapes[x % 50 == 0 ? x / 50 & 3 : 0];
            return any.neverOverridden() + any.many() + shapes[x & 1].two() + mostlySquare.dominant()
                    + shapes[x >>> 31].one();
        }

        public static void main(String[] args) {
            for (int i = 0; i < 10_000; i++) {
                root(i);
            }
        }
    }

    static class Handles {
        static final MethodHandle CONSTANT = MethodHandles.insertArguments(find("add"), 0, 7);
        static MethodHandle variable = find("subtract");

        static MethodHandle find(String name) {
            try {
                MethodType type = MethodType.methodType(int.class, int.class, int.class);
                return MethodHandles.lookup().findStatic(Handles.class, name, type);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        static int add(int a, int b) {
            return a + b;
        }

        static int subtract(int a, int b) {
            return a - b;
        }

        /** The handle is a constant only once this has been inlined. */
        static int apply(MethodHandle handle, int x) throws Throwable {
            return (int) handle.invokeExact(x);
        }

        static int root(int x) throws Throwable {
            Reference.reachabilityFence(variable);
            return apply(CONSTANT, x) + (int) variable.invokeExact(x, 1);
        }

        public static void main(String[] args) throws Throwable {
            for (int i = 0; i < 10_000; i++) {
                root(i);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        for (String policy : new String[] {InlineTree.BY_FREQUENCY, InlineTree.BY_BENEFIT}) {
            new InlineTree(Receivers.class, policy)
                    .has(1, "::neverOverridden")
                    .has(1, "Shape::neverOverridden -> inline")
                    .has(1, "Square::one of Targets$Square -> test")
                    .has(2, "::two -> inline")
                    .has(1, "Square::dominant -> inline")
                    .has(1, "Shape::dominant -> virtual")
                    .has(0, "::many -> inline")
                    .has(2, "-> virtual");
            new InlineTree(Handles.class, policy, "-XX:MaxInlineLevel=2")
                    .decides("add", "inline: within MaxTrivialSize")
                    .decides("subtract")
                    .has(1, "the method handle is not a constant")
                    .has(1, "reachabilityFence -> intrinsic")
                    .has(2, "checkExactType -> inline: it is marked ForceInline");
        }
        new InlineTree(Receivers.class, InlineTree.BY_FREQUENCY, "-XX:TypeProfileMajorReceiverPercent=100")
                .has(0, "::dominant -> inline");
    }
}

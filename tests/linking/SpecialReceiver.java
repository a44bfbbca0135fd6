/*
 * @test
 * @summary In an interface, invokespecial checks that its receiver implements that interface, in every tier
 * @library /lib
 * @run main/othervm -Xbatch -XX:CompileThresholdScaling=0.02 SpecialReceiver
 */

import static support.ClassBuilder.*;

import support.Check;
import support.ClassBuilder;
import support.MemoryLoader;

public class SpecialReceiver {
    /** The verifier lets these pass any object on for an interface. */
    public interface Calls {
        int own(Object receiver);

        int inherited(Object receiver);

        int ofObject(Object receiver);

        /** Does nothing unless asked to, so that the call is compiled before it is linked. */
        int late(Object receiver, boolean isWanted);
    }

    public interface Parent {
        default int number() {
            return 2;
        }
    }

    public static class Stranger implements Parent {}

    static final String PARENT = "SpecialReceiver$Parent";

    public static void main(String[] args) throws Exception {
        MemoryLoader loader = new MemoryLoader(face(), member());
        Calls calls = (Calls) loader.loadClass("Member").getConstructor().newInstance();
        Object member = calls;
        for (int round = 0; round < 4; round++) {
            // Each round is long enough to reach another tier, or to be compiled again after a failed check.
            for (int i = 0; i < (round == 0 ? 1 : 400); i++) {
                Check.equal(1, calls.own(member));
                Check.equal(2, calls.inherited(member));
                Check.equal(System.identityHashCode(member), calls.ofObject(member));
                Check.equal(0, calls.late(member, false));
            }
            refuse(() -> calls.own(new Stranger()));
            refuse(() -> calls.inherited(new Stranger()));
            refuse(() -> calls.ofObject(new Stranger()));
            Check.thrown(NullPointerException.class, () -> calls.own(null));
            if (round > 0) {
                refuse(() -> calls.late(new Stranger(), true));
                Check.equal(4, calls.late(member, true));
            }
        }
    }

    static void refuse(Check.Action call) {
        Check.equal("Receiver class SpecialReceiver$Stranger must be the current class or a subtype of interface Face",
                Check.thrown(IllegalAccessError.class, call).getMessage());
    }

    static ClassBuilder face() {
        return new ClassBuilder(61, PUBLIC | INTERFACE | ABSTRACT, "Face", OBJECT, PARENT)
            .method(PRIVATE, "one", "()I", "iconst_1, ireturn")
            .method(PRIVATE, "four", "()I", "iconst_4, ireturn")
            .method(PUBLIC | STATIC, "own", "(LFace;)I", "aload_0, invokespecial !Face.one ()I, ireturn")
            .method(PUBLIC | STATIC, "inherited", "(LFace;)I",
                    "aload_0, invokespecial !" + PARENT + ".number ()I, ireturn")
            .method(PUBLIC | STATIC, "ofObject", "(LFace;)I",
                    "aload_0, invokespecial " + OBJECT + ".hashCode ()I, ireturn")
            .method(PUBLIC | STATIC, "late", "(LFace;Z)I", "iload_1, ifeq Skip, aload_0, invokespecial !Face.four ()I, "
                    + "ireturn, Skip: frame Face int /, iconst_0, ireturn");
    }

    /** It overrides what the interface calls, which must make no difference. */
    static ClassBuilder member() {
        ClassBuilder member = new ClassBuilder(61, PUBLIC | SUPER, "Member", OBJECT, "Face", "SpecialReceiver$Calls")
            .constructor(OBJECT)
            .method(PUBLIC, "number", "()I", "iconst_3, ireturn")
            .method(PUBLIC, "hashCode", "()I", "iconst_m1, ireturn")
            .method(PUBLIC, "late", "(Ljava/lang/Object;Z)I",
                    "aload_1, iload_2, invokestatic !Face.late (LFace;Z)I, ireturn");
        for (String name : new String[] {"own", "inherited", "ofObject"}) {
            String code = "aload_1, invokestatic !Face." + name + " (LFace;)I, ireturn";
            member.method(PUBLIC, name, "(Ljava/lang/Object;)I", code);
        }
        return member;
    }
}

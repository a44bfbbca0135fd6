/*
 * @test
 * @summary Libraries reach fields that reflection hides at offset 12, or at the offset of a field in a similar class
 * @modules java.base/jdk.internal.misc
 * @library /lib
 * @run main/othervm HiddenFieldOffsets
 */

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.util.List;
import jdk.internal.misc.Unsafe;
import support.Check;

public class HiddenFieldOffsets {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final int TRUSTED = -1;

    static class LoneFlag {
        boolean value;
    }

    static class FlagAndCache {
        static volatile boolean unrelated;
        boolean value;
        volatile Object cache;
    }

    static class FlagAndCaches {
        boolean value;
        Object first;
        Object second;
    }

    static class LoneModes {
        int value;
    }

    static class LikeLookup {
        Class<?> lookupClass;
        Class<?> previous;
        int value;
        volatile Object domain;
    }

    static class Child extends LoneFlag {
        byte small = 1;
        short medium = 2;
        Object reference = "child";
    }

    static class Grandchild extends Child {
        long large = 3;
        int word = 4;
    }

    static class Heir extends FlagAndCaches {
        byte small = 5;
        short medium = 6;
    }

    public static void main(String[] args) throws Throwable {
        for (Class<?> twin : List.of(LoneFlag.class, FlagAndCache.class, FlagAndCaches.class, LoneModes.class,
                LikeLookup.class)) {
            Check.equal(12, UNSAFE.objectFieldOffset(twin, "value"));
        }
        Check.equal(12, UNSAFE.objectFieldOffset(AccessibleObject.class, "override"));
        Check.equal(12, UNSAFE.objectFieldOffset(Lookup.class, "allowedModes"));

        Field bytes = String.class.getDeclaredField("value");
        UNSAFE.putBoolean(bytes, 12, true);
        Lookup lookup = MethodHandles.lookup().in(String.class);
        UNSAFE.putInt(lookup, 12, TRUSTED);
        Grandchild grandchild = new Grandchild();
        Heir heir = new Heir();
        heir.second = "heir";
        grandchild.value = heir.value = true;
        System.gc();

        Check.equal(new byte[] {'a'}, bytes.get("a"));
        Check.equal(new byte[] {'b'}, lookup.findGetter(String.class, "value", byte[].class).invoke("b"));
        Check.equal(List.of(true, (byte) 1, (short) 2, "child", 3L, 4), List.of(grandchild.value, grandchild.small,
                grandchild.medium, grandchild.reference, grandchild.large, grandchild.word));
        Check.equal(List.of(true, "heir", (byte) 5, (short) 6),
                List.of(heir.value, heir.second, heir.small, heir.medium));
    }
}

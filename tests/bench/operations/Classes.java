import java.lang.annotation.ElementType;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What reflection asks of the VM. */
public class Classes {

    private static final int COUNT = 512;

    private sealed interface Shape permits Point {}

    private record Point(int x, int y) implements Shape {}

    private static Class<?>[] types = {
        ArrayList.class, String.class, Map.Entry.class, Point.class,
        Shape.class, int[].class, ElementType.class, AbstractList.class,
    };
    private static Object[] objects = {new ArrayList<>(), "text", new Point(1, 2), List.of()};
    private static Object numbers = new int[COUNT];
    private static Object local = new Object() {};
    private static Method method = Inputs.make(() -> Map.class.getMethod("put", Object.class, Object.class));

    public static void main(String[] args) throws Exception {
        Operations.time(Classes.class, args);
    }

    static long isInstance() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].isInstance(objects[i & 3]) ? 1 : 0;
        }
        return sum;
    }

    static long isAssignableFrom() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].isAssignableFrom(types[i >> 3 & 7]) ? 1 : 0;
        }
        return sum;
    }

    static long kinds() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            Class<?> type = types[i & 7];
            sum += type.isInterface() || type.isArray() || type.isPrimitive() || type.isHidden() ? 1 : 0;
        }
        return sum;
    }

    static long modifiers() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getModifiers();
        }
        return sum;
    }

    static long superclasses() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getSuperclass() == Object.class ? 1 : 0;
        }
        return sum;
    }

    static long interfaces() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getInterfaces().length;
        }
        return sum;
    }

    static long declaringClasses() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getDeclaringClass() == null ? 1 : 0;
        }
        return sum;
    }

    static long declaredClasses() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getDeclaredClasses().length;
        }
        return sum;
    }

    static long enclosingClasses() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += local.getClass().getEnclosingClass() == Classes.class ? 1 : 0;
        }
        return sum;
    }

    static long anonymousClasses() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].isAnonymousClass() ? 1 : 0;
        }
        return sum;
    }

    static long nestHosts() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getNestHost() == Classes.class ? 1 : 0;
        }
        return sum;
    }

    static long nestMembers() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getNestMembers().length;
        }
        return sum;
    }

    static long nestmates() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].isNestmateOf(Classes.class) ? 1 : 0;
        }
        return sum;
    }

    static long isRecord() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].isRecord() ? 1 : 0;
        }
        return sum;
    }

    static long recordComponents() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Point.class.getRecordComponents().length;
        }
        return sum;
    }

    static long permittedSubclasses() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Shape.class.getPermittedSubclasses().length;
        }
        return sum;
    }

    static long protectionDomains() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getProtectionDomain().getCodeSource() == null ? 1 : 0;
        }
        return sum;
    }

    static long signers() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getSigners() == null ? 1 : 0;
        }
        return sum;
    }

    static long assertionStatus() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].desiredAssertionStatus() ? 1 : 0;
        }
        return sum;
    }

    static long typeAnnotations() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].getAnnotatedInterfaces().length;
        }
        return sum;
    }

    static long parameters() throws Exception {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Map.class.getMethod(method.getName(), Object.class, Object.class).getParameters().length;
        }
        return sum;
    }

    static long arrayTypes() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += types[i & 7].arrayType().getComponentType() == types[i & 7] ? 1 : 0;
        }
        return sum;
    }

    static long primitiveElements() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            Array.setInt(numbers, i, i);
            sum += Array.getLong(numbers, i);
        }
        return sum;
    }

    static long newMatrices() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Array.getLength(Array.newInstance(types[i & 7], 2, 2));
        }
        return sum;
    }

    static long loadedClasses() throws Exception {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Classes.class.getClassLoader().loadClass("Classes") == Classes.class ? 1 : 0;
        }
        return sum;
    }
}

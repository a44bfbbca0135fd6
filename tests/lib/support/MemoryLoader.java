package support;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;

/** Defines built classes when they are asked for. */
public class MemoryLoader extends ClassLoader {
    /** By binary name. */
    public final Map<String, byte[]> files = new HashMap<>();

    public MemoryLoader(ClassBuilder... classes) {
        for (ClassBuilder each : classes) {
            files.put(each.name.replace('/', '.'), each.bytes());
        }
    }

    @Override
    public Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] file = files.get(name);
        if (file == null) {
            throw new ClassNotFoundException(name);
        }
        return defineClass(name, file, 0, file.length);
    }

    /** Initialises the class, and calls its public static method of that name. */
    public Object call(String className, String methodName, Object... arguments) throws Throwable {
        for (Method method : Class.forName(className, true, this).getDeclaredMethods()) {
            if (method.getName().equals(methodName)) {
                try {
                    return method.invoke(null, arguments);
                } catch (InvocationTargetException e) {
                    throw e.getCause();
                }
            }
        }
        throw new AssertionError(className + " has no method " + methodName);
    }
}

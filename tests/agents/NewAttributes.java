/*
 * @test
 * @summary Reflection and stack traces show the attributes of a class as it has been redefined
 * @requires vm.compMode != "Xint" & vm.compMode != "Xcomp" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @build Probe
 * @run driver NewAttributes
 */

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.instrument.ClassDefinition;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.spi.ToolProvider;
import support.Check;
import support.Child;

public class NewAttributes {
    @Inherited
    @Retention(RetentionPolicy.RUNTIME)
    public @interface Mark {
        String value();

        long[] numbers() default {};

        Class<?> type() default Object.class;

        ElementType place() default ElementType.TYPE;

        Use nested() default @Use("none");
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    public @interface Use {
        String value();
    }

    /** The word, the type, the exception and the start of the body differ from version to version. */
    private static final String SOURCE = """
            import java.lang.annotation.*;
            import java.util.*;

            @NewAttributes.Mark(value = "WORD", numbers = {NUMBER, 5}, type = KIND.class, place = ElementType.FIELD,
                    nested = @NewAttributes.Use("WORD nested"))
            class Subject extends @NewAttributes.Use("WORD parent") ArrayList<KIND> {
                @NewAttributes.Mark("WORD field") List<@NewAttributes.Use("WORD element") KIND> field;

                @NewAttributes.Mark("WORD method")
                static @NewAttributes.Use("WORD result") List<KIND> run(@NewAttributes.Mark("WORD parameter") int WORD)
                        throws FAILURE {
                    throw new IllegalStateException();
                }

                @NewAttributes.Mark("WORD native") native void outside();
            }

            class Heir extends Subject {}

            @interface Setting {
                String value() default "WORD default";
            }

            record Pair(@NewAttributes.Mark("WORD component") List<String> left) {}
            """;
    private static final List<String> CLASSES = List.of("Subject", "Setting", "Pair");

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            compile("first", 1, "String", "java.io.IOException");
            compile("second", 2, "Integer", "InterruptedException, java.io.EOFException");
            compile("third", 3, "Long", "Exception");
            Child.java("-javaagent:" + Probe.writeJar(), "NewAttributes", "child").run().prints("done");
            return;
        }
        ClassLoader loader = new URLClassLoader(new URL[] {Path.of("first").toUri().toURL()});
        Class<?> subject = loader.loadClass("Subject");
        Method original = subject.getDeclaredMethod("run", int.class);
        Check.equal("first", loader.loadClass("Heir").getAnnotation(Mark.class).value());

        redefine(loader, "second");
        Method replaced = subject.getDeclaredMethod("run", int.class);
        redefine(loader, "third");
        checkClass(subject);
        checkMembers(subject);
        checkOthers(loader);
        Check.equal("third.java", failure(original).getStackTrace()[0].getFileName());

        System.gc();
        Check.equal("first method", original.getAnnotation(Mark.class).value());
        Check.equal("second method", replaced.getAnnotation(Mark.class).value());
        Check.equal("second parameter", ((Mark) replaced.getParameterAnnotations()[0][0]).value());
        System.out.println("done");
    }

    private static void checkClass(Class<?> subject) {
        Mark mark = subject.getAnnotation(Mark.class);
        Check.equal("third", mark.value());
        Check.equal("[3, 5]", Arrays.toString(mark.numbers()));
        Check.equal(Long.class, mark.type());
        Check.equal(ElementType.FIELD, mark.place());
        Check.equal("third nested", mark.nested().value());
        Check.equal("third parent", subject.getAnnotatedSuperclass().getAnnotation(Use.class).value());
        Check.equal("java.util.ArrayList<java.lang.Long>", subject.getGenericSuperclass().getTypeName());
    }

    private static void checkMembers(Class<?> subject) throws Exception {
        Field field = subject.getDeclaredField("field");
        Check.equal("third field", field.getAnnotation(Mark.class).value());
        Check.contains("third element", field.getAnnotatedType().toString());
        // The signature of a field stays, and so do the attributes of a record component.
        Check.equal("java.util.List<java.lang.String>", field.getGenericType().getTypeName());

        Method method = subject.getDeclaredMethod("run", int.class);
        Check.equal("third method", method.getAnnotation(Mark.class).value());
        Check.equal("third result", method.getAnnotatedReturnType().getAnnotation(Use.class).value());
        Check.equal("third parameter", method.getParameters()[0].getAnnotation(Mark.class).value());
        Check.equal("third", method.getParameters()[0].getName());
        Check.equal(List.of(Exception.class), List.of(method.getExceptionTypes()));
        Check.equal("java.util.List<java.lang.Long>", method.getGenericReturnType().getTypeName());
        Check.equal("third native", subject.getDeclaredMethod("outside").getAnnotation(Mark.class).value());
    }

    private static void checkOthers(ClassLoader loader) throws Exception {
        Check.equal("third", loader.loadClass("Heir").getAnnotation(Mark.class).value());
        Check.equal("third default", loader.loadClass("Setting").getMethod("value").getDefaultValue());
        RecordComponent component = loader.loadClass("Pair").getRecordComponents()[0];
        Check.equal("first component", component.getAnnotation(Mark.class).value());
    }

    private static Throwable failure(Method method) {
        method.setAccessible(true);
        return Check.thrown(InvocationTargetException.class, () -> method.invoke(null, 0)).getCause();
    }

    private static void compile(String word, int number, String kind, String failure) throws Exception {
        String source = SOURCE.replace("WORD", word).replace("NUMBER", Integer.toString(number));
        Files.writeString(Path.of(word + ".java"), source.replace("KIND", kind).replace("FAILURE", failure));
        String[] arguments = {"-parameters", "-cp", Child.CLASS_PATH, "-d", word, word + ".java"};
        Check.equal(0, ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, arguments));
    }

    private static void redefine(ClassLoader loader, String word) throws Exception {
        for (String name : CLASSES) {
            byte[] file = Files.readAllBytes(Path.of(word, name + ".class"));
            Probe.instrumentation.redefineClasses(new ClassDefinition(loader.loadClass(name), file));
        }
    }
}

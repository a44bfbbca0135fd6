/*
 * @test
 * @summary Names and string constants take no room once nothing uses them
 * @comment HotSpot frees them too, but when it likes.
 * @requires java.vm.name ~= ".*bromo.*"
 * @requires vm.compMode != "Xint" & vm.compMode != "Xcomp" & vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run main/othervm -Xmx16m FreedNames
 */

import java.lang.invoke.MethodHandles;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntConsumer;
import support.Check;
import support.ClassBuilder;

public class FreedNames {
    /** Together the texts of one round would take 40 MB. */
    private static final int COUNT = 2000;
    private static final String PADDING = "x".repeat(20_000);
    private static final long ALLOWED_KIB = 24 << 10;

    static class Loader extends ClassLoader {
        /** The application's loader would keep a lock for each name. */
        Loader() {
            super(null);
        }

        void define(byte[] file) {
            defineClass(null, file, 0, file.length);
        }
    }

    public static void main(String[] args) throws Exception {
        String constant = fileWithText("java/lang/Object");
        takesNoRoom("constants of unloaded classes", serial -> new Loader().define(numbered(constant, serial)));

        Loader loader = new Loader();
        String withoutParent = fileWithText("00000000" + PADDING);
        takesNoRoom("missing superclasses", serial -> {
            Check.thrown(NoClassDefFoundError.class, () -> loader.define(numbered(withoutParent, -serial)));
        });
        takesNoRoom("missing classes", serial -> {
            Check.thrown(ClassNotFoundException.class, () -> Class.forName("a" + serial + PADDING, false, null));
        });
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        takesNoRoom("missing fields", serial -> {
            String name = "b" + serial + PADDING;
            Check.thrown(NoSuchFieldException.class, () -> lookup.findGetter(Loader.class, name, int.class));
        });
        takesNoRoom("packages of dead modules", serial -> defineModule("c" + serial + PADDING));
    }

    private static void defineModule(String packageName) {
        ModuleDescriptor descriptor = ModuleDescriptor.newModule("m").packages(Set.of(packageName)).build();
        ModuleReference reference = new ModuleReference(descriptor, null) {
            @Override
            public ModuleReader open() {
                throw new UnsupportedOperationException();
            }
        };
        ModuleFinder finder = new ModuleFinder() {
            @Override
            public Optional<ModuleReference> find(String name) {
                return name.equals("m") ? Optional.of(reference) : Optional.empty();
            }

            @Override
            public Set<ModuleReference> findAll() {
                return Set.of(reference);
            }
        };
        ModuleLayer boot = ModuleLayer.boot();
        boot.defineModules(boot.configuration().resolve(finder, ModuleFinder.of(), Set.of("m")), name -> new Loader());
    }

    /** Each character is a byte. */
    private static String fileWithText(String superName) {
        ClassBuilder builder = new ClassBuilder(52, ClassBuilder.PUBLIC, "Page", superName);
        builder.constant("'00000000" + PADDING);
        return new String(builder.bytes(), StandardCharsets.ISO_8859_1);
    }

    private static byte[] numbered(String file, int serial) {
        return file.replace("00000000", "%08d".formatted(serial)).getBytes(StandardCharsets.ISO_8859_1);
    }

    private static void takesNoRoom(String what, IntConsumer step) throws Exception {
        long before = 0;
        for (int serial = 0; serial < COUNT + 400; serial++) {
            step.accept(serial);
            if (serial % 200 == 0) {
                System.gc();
            }
            if (serial == 400) {
                before = residentKib();
            }
        }
        long growth = residentKib() - before;
        Check.that(growth < ALLOWED_KIB, what + " take no room, but the process grew by " + growth + " KiB");
    }

    private static long residentKib() throws Exception {
        return 4 * Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]);
    }
}

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.GZIPInputStream;
import support.Check;

/** Reads a heap dump with 8-byte ids. Every value is read as a long. */
final class Hprof {
    private static final int REFERENCE = 2;
    private static final int[] SIZE_BY_TYPE = {0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8};

    record Field(String name, int type) {}

    record Type(long parent, List<Field> fields, Map<String, Long> statics) {}

    record Instance(long type, ByteBuffer data) {}

    record Array(int type, ByteBuffer data) {}

    final Set<Long> frameRoots = new HashSet<>();
    final Set<String> methodsOnStacks = new HashSet<>();

    private final Map<Long, String> texts = new HashMap<>();
    private final Map<Long, String> classNames = new HashMap<>();
    private final Map<Long, Type> types = new HashMap<>();
    private final Map<Long, Instance> instances = new HashMap<>();
    private final Map<Long, Array> arrays = new HashMap<>();
    private final Set<Long> roots = new HashSet<>();

    private Hprof() {}

    static Hprof read(Path file) throws IOException {
        try (InputStream plain = Files.newInputStream(file)) {
            InputStream input = file.toString().endsWith(".gz") ? new GZIPInputStream(plain) : plain;
            Hprof dump = new Hprof();
            dump.readRecords(ByteBuffer.wrap(input.readAllBytes()));
            return dump;
        }
    }

    private static ByteBuffer take(ByteBuffer input, int size) {
        ByteBuffer part = input.slice(input.position(), size);
        input.position(input.position() + size);
        return part;
    }

    private static String text(ByteBuffer input) {
        byte[] bytes = new byte[input.remaining()];
        input.get(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    private static long value(ByteBuffer input, int type) {
        return switch (SIZE_BY_TYPE[type]) {
            case 1 -> input.get();
            case 2 -> input.getShort();
            case 4 -> input.getInt();
            default -> input.getLong();
        };
    }

    private void readRecords(ByteBuffer input) {
        Check.equal("JAVA PROFILE 1.0.2\0", text(take(input, 19)));
        Check.equal(Long.BYTES, input.getInt());
        input.getLong();
        int tag = 0;
        while (input.hasRemaining()) {
            tag = input.get();
            input.getInt();
            ByteBuffer body = take(input, input.getInt());
            switch (tag) {
                case 0x01 -> texts.put(body.getLong(), text(body));
                case 0x02 -> classNames.put(body.getLong(4), texts.get(body.getLong(16)));
                case 0x04 -> methodsOnStacks.add(texts.get(body.getLong(8)));
                case 0x1c -> {
                    while (body.hasRemaining()) {
                        readEntry(body);
                    }
                }
                default -> Check.that(tag == 0x05 || tag == 0x2c, "record " + tag + " is known");
            }
        }
        Check.equal(0x2c, tag);
    }

    private void readEntry(ByteBuffer input) {
        int tag = input.get();
        long id = input.getLong();
        if (tag < 0x20) {
            roots.add(id);
            if (tag == 0x03) {
                frameRoots.add(id);
            }
            take(input, tag == 0x05 || tag == 0x07 || tag == -1 ? 0 : 8);
            return;
        }
        input.getInt();
        switch (tag) {
            case 0x20 -> types.put(id, readType(input));
            case 0x21 -> instances.put(id, new Instance(input.getLong(), take(input, input.getInt())));
            case 0x22 -> {
                int length = input.getInt();
                input.getLong();
                arrays.put(id, new Array(REFERENCE, take(input, length * Long.BYTES)));
            }
            case 0x23 -> {
                int length = input.getInt();
                int type = input.get();
                arrays.put(id, new Array(type, take(input, length * SIZE_BY_TYPE[type])));
            }
            default -> throw new AssertionError("unknown entry " + tag);
        }
    }

    private Type readType(ByteBuffer input) {
        Type type = new Type(input.getLong(), new ArrayList<>(), new HashMap<>());
        take(input, 5 * Long.BYTES + Integer.BYTES);
        Check.equal(0, input.getShort());
        for (int left = input.getChar(); left > 0; left--) {
            type.statics.put(texts.get(input.getLong()), value(input, input.get()));
        }
        for (int left = input.getChar(); left > 0; left--) {
            type.fields.add(new Field(texts.get(input.getLong()), input.get()));
        }
        return type;
    }

    private long classId(String name) {
        return classNames.keySet().stream().filter(id -> name.equals(classNames.get(id))).findAny().orElseThrow();
    }

    List<Long> instancesOf(String className) {
        long type = classId(className);
        return instances.keySet().stream().filter(id -> instances.get(id).type == type).toList();
    }

    long staticField(String className, String name) {
        return types.get(classId(className)).statics.get(name);
    }

    private Map<Field, Long> fieldsOf(Instance instance) {
        Map<Field, Long> values = new HashMap<>();
        ByteBuffer data = instance.data.duplicate();
        for (Type type = types.get(instance.type); type != null; type = types.get(type.parent)) {
            for (Field field : type.fields) {
                values.putIfAbsent(field, value(data, field.type));
            }
        }
        Check.equal(0, data.remaining());
        return values;
    }

    long field(long object, String name) {
        Map<Field, Long> values = fieldsOf(instances.get(object));
        return values.get(values.keySet().stream().filter(field -> field.name.equals(name)).findAny().orElseThrow());
    }

    long[] elements(long id) {
        Array array = arrays.get(id);
        ByteBuffer data = array.data.duplicate();
        long[] values = new long[data.remaining() / SIZE_BY_TYPE[array.type]];
        for (int i = 0; i < values.length; i++) {
            values[i] = value(data, array.type);
        }
        return values;
    }

    /** For a string of ASCII. */
    String string(long id) {
        return text(arrays.get(field(id, "value")).data.duplicate());
    }

    private void checkPresent(long id) {
        if (id != 0 && !instances.containsKey(id) && !arrays.containsKey(id) && !types.containsKey(id)) {
            throw new AssertionError("the dump lacks object " + Long.toHexString(id));
        }
    }

    /** Every root, field and element names an object of the dump. */
    void checkClosed() {
        roots.forEach(this::checkPresent);
        for (Instance instance : instances.values()) {
            fieldsOf(instance).forEach((field, value) -> checkPresent(field.type == REFERENCE ? value : 0));
        }
        for (long id : arrays.keySet()) {
            if (arrays.get(id).type == REFERENCE) {
                for (long element : elements(id)) {
                    checkPresent(element);
                }
            }
        }
    }
}

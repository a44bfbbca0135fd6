package support;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/**
 * Writes a class file and checks nothing, so it can write what javac never would. {@link Assembler} has the syntax of
 * code. Wherever a class, member or constant is named, {@code #n} stands for a bare index into the pool.
 */
public final class ClassBuilder {
    public static final int PUBLIC = 0x1;
    public static final int PRIVATE = 0x2;
    public static final int PROTECTED = 0x4;
    public static final int STATIC = 0x8;
    public static final int FINAL = 0x10;
    public static final int SUPER = 0x20;
    public static final int INTERFACE = 0x200;
    public static final int ABSTRACT = 0x400;
    public static final String OBJECT = "java/lang/Object";

    static final int FIELD_REF = 9;
    static final int METHOD_REF = 10;
    static final int INTERFACE_METHOD_REF = 11;
    static final int INVOKE_DYNAMIC = 18;
    private static final int UTF8 = 1;
    private static final int INTEGER = 3;
    private static final int FLOAT = 4;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int STRING = 8;
    private static final int NAME_AND_TYPE = 12;
    private static final int METHOD_HANDLE = 15;
    private static final int METHOD_TYPE = 16;
    private static final int DYNAMIC = 17;

    private static final int LAST_FIELD_HANDLE_KIND = 4;
    private static final int INTERFACE_HANDLE_KIND = 9;

    public final String name;
    public final Bytes attributes = new Bytes();

    private final int version;
    private final Map<String, Integer> indices = new HashMap<>();
    private final Bytes pool = new Bytes().item();
    private final Bytes head = new Bytes();
    private final Bytes fields = new Bytes();
    private final Bytes methods = new Bytes();
    private final Bytes bootstraps = new Bytes();

    /** The high half of {@code version} is the minor version. */
    public ClassBuilder(int version, int access, String name, String superName, String... interfaces) {
        this.name = name;
        this.version = version;
        head.u2(access).u2(type(name)).u2(superName == null ? 0 : type(superName)).u2(interfaces.length);
        for (String each : interfaces) {
            head.u2(type(each));
        }
    }

    /** The index of the pool entry with these bytes, which is added if it is new. */
    public int entry(Bytes entry) {
        return indices.computeIfAbsent(entry.toString(StandardCharsets.ISO_8859_1), key -> {
            int index = pool.items;
            pool.add(entry).items += key.charAt(0) == LONG || key.charAt(0) == DOUBLE ? 2 : 1;
            return index;
        });
    }

    /** Each character is one byte, so that the encoding can be wrong. */
    public int utf(String text) {
        Bytes entry = new Bytes().u1(UTF8).u2(text.length());
        text.chars().forEach(entry::u1);
        return entry(entry);
    }

    int type(String className) {
        if (className.startsWith("#")) {
            return Integer.decode(className.substring(1));
        }
        return entry(new Bytes().u1(CLASS).u2(utf(className)));
    }

    private int nameAndType(String member, String descriptor) {
        return entry(new Bytes().u1(NAME_AND_TYPE).u2(utf(member)).u2(utf(descriptor)));
    }

    /** The member is {@code Owner.name}. A {@code !} before a method swaps Methodref and InterfaceMethodref. */
    int member(int tag, String member, String descriptor) {
        if (member.startsWith("#")) {
            return type(member);
        }
        if (member.startsWith("!")) {
            return member(tag == METHOD_REF ? INTERFACE_METHOD_REF : METHOD_REF, member.substring(1), descriptor);
        }
        int dot = member.lastIndexOf('.');
        int owner = type(member.substring(0, dot));
        return entry(new Bytes().u1(tag).u2(owner).u2(nameAndType(member.substring(dot + 1), descriptor)));
    }

    int dynamic(int tag, String bootstrap, String member, String descriptor) {
        return entry(new Bytes().u1(tag).u2(Integer.decode(bootstrap)).u2(nameAndType(member, descriptor)));
    }

    /**
     * One of {@code 1}, {@code 1L}, {@code 1F}, {@code 1D}, {@code 'string}, {@code @Class}, {@code (MethodType)V},
     * {@code &kind:Owner.name:descriptor} and {@code ?bootstrap:name:descriptor}.
     */
    public int constant(String text) {
        String rest = text.substring(1);
        String[] parts = rest.split(":");
        return switch (text.charAt(0)) {
            case '#' -> type(text);
            case '@' -> type(rest);
            case '\'' -> entry(new Bytes().u1(STRING).u2(utf(rest)));
            case '(' -> entry(new Bytes().u1(METHOD_TYPE).u2(utf(text)));
            case '&' -> handle(Integer.decode(parts[0]), parts[1], parts[2]);
            case '?' -> dynamic(DYNAMIC, parts[0], parts[1], parts[2]);
            default -> number(text);
        };
    }

    private int handle(int kind, String member, String descriptor) {
        int methodTag = kind == INTERFACE_HANDLE_KIND ? INTERFACE_METHOD_REF : METHOD_REF;
        int tag = kind <= LAST_FIELD_HANDLE_KIND ? FIELD_REF : methodTag;
        return entry(new Bytes().u1(METHOD_HANDLE).u1(kind).u2(member(tag, member, descriptor)));
    }

    private int number(String text) {
        String digits = text.substring(0, text.length() - 1);
        return switch (text.charAt(text.length() - 1)) {
            case 'L' -> wide(LONG, Long.parseLong(digits));
            case 'D' -> wide(DOUBLE, Double.doubleToLongBits(Double.parseDouble(digits)));
            case 'F' -> entry(new Bytes().u1(FLOAT).u4(Float.floatToIntBits(Float.parseFloat(digits))));
            default -> entry(new Bytes().u1(INTEGER).u4(Integer.decode(text)));
        };
    }

    private int wide(int tag, long bits) {
        return entry(new Bytes().u1(tag).u4((int) (bits >> 32)).u4((int) bits));
    }

    public void attribute(Bytes table, String attribute, Bytes body) {
        table.item().u2(utf(attribute)).u4(body.size()).add(body);
    }

    /** Adds an attribute that lists classes, or for NestHost names one. */
    public ClassBuilder classes(String attribute, String... names) {
        Bytes body = attribute.equals("NestHost") ? new Bytes() : new Bytes().u2(names.length);
        for (String each : names) {
            body.u2(type(each));
        }
        attribute(attributes, attribute, body);
        return this;
    }

    /** Adds a bootstrap method. They are numbered from zero. */
    public ClassBuilder bootstrap(String handle, String... arguments) {
        bootstraps.item().u2(constant(handle)).u2(arguments.length);
        for (String argument : arguments) {
            bootstraps.u2(constant(argument));
        }
        return this;
    }

    public ClassBuilder field(int access, String field, String descriptor, String... constantValues) {
        Bytes own = new Bytes();
        for (String value : constantValues) {
            attribute(own, "ConstantValue", new Bytes().u2(constant(value)));
        }
        fields.item().u2(access).u2(utf(field)).u2(utf(descriptor)).table(own);
        return this;
    }

    public ClassBuilder constructor(String superName) {
        return method(PUBLIC, "<init>", "()V", "aload_0, invokespecial " + superName + ".<init> ()V, return");
    }

    /** The code may be null, and may use ten locals and ten operands. */
    public ClassBuilder method(int access, String method, String descriptor, String code) {
        return method(access, method, descriptor, 10, 10, code);
    }

    public ClassBuilder method(int access, String method, String descriptor, int stack, int locals, String code) {
        Bytes own = new Bytes();
        if (code != null) {
            attribute(own, "Code", new Bytes().u2(stack).u2(locals).add(Assembler.assemble(this, code)));
        }
        methods.item().u2(access).u2(utf(method)).u2(utf(descriptor)).table(own);
        return this;
    }

    public byte[] bytes() {
        Bytes all = new Bytes().add(attributes);
        all.items = attributes.items;
        if (bootstraps.items > 0) {
            attribute(all, "BootstrapMethods", new Bytes().table(bootstraps));
        }
        Bytes file = new Bytes().u4(0xCAFEBABE).u4(version).table(pool).add(head);
        return file.table(fields).table(methods).table(all).toByteArray();
    }
}

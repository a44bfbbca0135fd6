package support;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Turns text into the body of a Code attribute. Instructions are separated by commas, and may follow {@code Label:}.
 * There are three directives: {@code catch from to handler type}, {@code frame locals / stack} and {@code raw bytes}.
 */
final class Assembler {
    private static final List<String> OPCODES = List.of("""
            nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 lconst_1 fconst_0
            fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload iload_0
            iload_1 iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1
            dload_2 dload_3 aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload
            istore lstore fstore dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3
            fstore_0 fstore_1 fstore_2 fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2
            astore_3 iastore lastore fastore dastore aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2
            dup2_x1 dup2_x2 swap iadd ladd fadd dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem
            lrem frem drem ineg lneg fneg dneg ishl lshl ishr lshr iushr lushr iand land ior lor ixor lxor iinc i2l
            i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge
            ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple if_acmpeq if_acmpne goto jsr ret
            tableswitch lookupswitch ireturn lreturn freturn dreturn areturn return getstatic putstatic getfield
            putfield invokevirtual invokespecial invokestatic invokeinterface invokedynamic new newarray anewarray
            arraylength athrow checkcast instanceof monitorenter monitorexit wide multianewarray ifnull ifnonnull
            goto_w jsr_w
            """.split("\\s"));

    /** In the order of their tags. An object and an uninitialised object come next. */
    private static final List<String> SIMPLE_TYPES =
            List.of("top", "int", "float", "double", "long", "null", "uninitThis");

    private static final int OBJECT_TYPE = 7;
    private static final int UNINITIALIZED_TYPE = 8;
    private static final int FULL_FRAME = 255;

    private final ClassBuilder owner;
    private final Map<String, Integer> labels;
    private final Bytes code = new Bytes();
    private final Bytes handlers = new Bytes();
    private final Bytes frames = new Bytes();
    private int lastFrame = -1;

    private Assembler(ClassBuilder owner, Map<String, Integer> labels) {
        this.owner = owner;
        this.labels = labels;
    }

    /** What follows the limits of the stack and the locals. The first of two passes finds the labels. */
    static Bytes assemble(ClassBuilder owner, String text) {
        Map<String, Integer> labels = new HashMap<>();
        new Assembler(owner, labels).pass(text);
        return new Assembler(owner, labels).pass(text);
    }

    private Bytes pass(String text) {
        for (String line : text.split(",")) {
            List<String> words = List.of(line.trim().split(" +"));
            while (!words.isEmpty() && words.get(0).endsWith(":")) {
                labels.put(words.get(0).replace(":", ""), code.size());
                words = rest(words);
            }
            if (!words.isEmpty()) {
                statement(words.get(0), rest(words));
            }
        }
        Bytes attributes = new Bytes();
        if (frames.items > 0) {
            owner.attribute(attributes, "StackMapTable", new Bytes().table(frames));
        }
        return new Bytes().u4(code.size()).add(code).table(handlers).table(attributes);
    }

    private static List<String> rest(List<String> words) {
        return words.subList(1, words.size());
    }

    private int position(String label) {
        return Character.isDigit(label.charAt(0)) ? Integer.decode(label) : labels.getOrDefault(label, 0);
    }

    private void statement(String name, List<String> operands) {
        switch (name) {
            case "" -> { }
            case "raw" -> raw(operands);
            case "catch" -> handler(operands);
            case "frame" -> frame(operands);
            default -> instruction(name, operands);
        }
    }

    private void raw(List<String> bytes) {
        bytes.forEach(each -> code.u1(Integer.decode(each)));
    }

    private void handler(List<String> operands) {
        operands.subList(0, 3).forEach(label -> handlers.u2(position(label)));
        handlers.item().u2(operands.get(3).equals("any") ? 0 : owner.type(operands.get(3)));
    }

    private void frame(List<String> types) {
        frames.item().u1(FULL_FRAME).u2(code.size() - lastFrame - 1);
        lastFrame = code.size();
        Bytes part = new Bytes();
        for (String type : types) {
            if (type.equals("/")) {
                frames.table(part);
                part = new Bytes();
            } else if (SIMPLE_TYPES.contains(type)) {
                part.item().u1(SIMPLE_TYPES.indexOf(type));
            } else if (type.startsWith("new@")) {
                part.item().u1(UNINITIALIZED_TYPE).u2(position(type.substring("new@".length())));
            } else {
                part.item().u1(OBJECT_TYPE).u2(owner.type(type));
            }
        }
        frames.table(part);
    }

    private static int opcode(String name) {
        Check.that(OPCODES.contains(name), name + " is an instruction");
        return OPCODES.indexOf(name);
    }

    private void instruction(String name, List<String> operands) {
        int start = code.size();
        String first = operands.isEmpty() ? null : operands.get(0);
        code.u1(opcode(name));
        switch (name.startsWith("if") ? "if" : name) {
            case "sipush" -> code.u2(Integer.decode(first));
            case "ldc" -> code.u1(owner.constant(first));
            case "ldc_w", "ldc2_w" -> code.u2(owner.constant(first));
            case "if", "goto", "jsr" -> code.u2(position(first) - start);
            case "goto_w", "jsr_w" -> code.u4(position(first) - start);
            case "tableswitch", "lookupswitch" -> switchTable(start, operands);
            case "getstatic", "putstatic", "getfield", "putfield" -> member(ClassBuilder.FIELD_REF, operands);
            case "invokevirtual", "invokespecial", "invokestatic" -> member(ClassBuilder.METHOD_REF, operands);
            case "invokeinterface" -> {
                member(ClassBuilder.INTERFACE_METHOD_REF, operands);
                code.u1(Integer.decode(operands.get(2))).u1(0);
            }
            case "invokedynamic" -> {
                code.u2(owner.dynamic(ClassBuilder.INVOKE_DYNAMIC, first, operands.get(1), operands.get(2)));
                code.u2(0);
            }
            case "new", "anewarray", "checkcast", "instanceof", "multianewarray" -> {
                code.u2(owner.type(first));
                raw(rest(operands));
            }
            case "wide" -> {
                code.u1(opcode(first));
                rest(operands).forEach(each -> code.u2(Integer.decode(each)));
            }
            default -> raw(operands);
        }
    }

    private void member(int tag, List<String> operands) {
        code.u2(owner.member(tag, operands.get(0), operands.get(1)));
    }

    private void switchTable(int start, List<String> words) {
        while (code.size() % 4 != 0) {
            code.u1(0);
        }
        for (String word : words) {
            code.u4(Character.isLetter(word.charAt(0)) ? position(word) - start : Integer.decode(word));
        }
    }
}

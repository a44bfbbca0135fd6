import java.util.ArrayList;
import java.util.List;

/** Writes a random subclass of {@link Subject}. The seed alone decides its text. */
final class Generator {
    private final Draft draft;
    private final Expressions expressions;
    private final Loops loops;
    private final Vectors vectors;
    /** How many more statements the current method gets. */
    private int remaining;
    private Type result;
    private int loopDepth;

    private Generator(long seed) {
        draft = new Draft(seed);
        expressions = new Expressions(draft);
        loops = new Loops(draft, expressions);
        vectors = new Vectors(draft, expressions);
    }

    static String className(long seed) {
        return "Program" + seed;
    }

    static String program(long seed) {
        Generator generator = new Generator(seed);
        generator.draft.line("import jdk.incubator.vector.*;");
        generator.draft.block("public class %s extends Subject".formatted(className(seed)), generator::members);
        return generator.draft.toString();
    }

    private void members() {
        for (int count = 1 + draft.below(3); count > 0; count--) {
            helper();
        }
        draft.block("long run(int x, long y, double z)", () -> {
            draft.declare("x", Draft.Role.VARIABLE, Type.INT);
            draft.declare("y", Draft.Role.VARIABLE, Type.LONG);
            draft.declare("z", Draft.Role.VARIABLE, Type.DOUBLE);
            draft.line("x += %s;", expressions.call(Type.INT, 0));
            body(Type.LONG, 4 + draft.below(9));
        });
    }

    private void helper() {
        String name = draft.fresh("method");
        Type type = expressions.anyType();
        List<Type> parameters = new ArrayList<>();
        StringBuilder head = new StringBuilder(draft.pick("", "", "private ", "final ", "synchronized "));
        head.append("%s %s(int fuel, Cell cell".formatted(type, name));
        for (int count = draft.oneIn(12) ? 9 : draft.below(3); count > 0; count--) {
            Type parameter = expressions.anyType();
            head.append(", %s p%d".formatted(parameter, parameters.size()));
            parameters.add(parameter);
        }
        boolean isRecursive = draft.oneIn(6);
        draft.block(head + ")", () -> {
            draft.declare("cell", Draft.Role.CELL, null);
            for (int index = 0; index < parameters.size(); index++) {
                draft.declare("p" + index, Draft.Role.VARIABLE, parameters.get(index));
            }
            if (isRecursive) {
                String arguments = expressions.arguments(parameters, "fuel - 1", 0);
                draft.block("if (fuel > 0)", () -> draft.line("note(%s(%s));", name, arguments));
            }
            body(type, draft.below(5));
        });
        draft.methods.add(new Draft.Method(name, type, parameters, draft.takeCost() * (isRecursive ? 3 : 1)));
    }

    private void body(Type type, int size) {
        result = type;
        remaining = size;
        while (remaining > 0) {
            statement();
        }
        // What no result depends on could be compiled wrongly and never show.
        StringBuilder sum = new StringBuilder(expressions.of(type, 1));
        for (Draft.Name name : draft.visible(each -> each.role() == Draft.Role.VARIABLE)) {
            sum.append(" + (%s) %s".formatted(type.isIntegral() ? type : "int", name.text()));
        }
        draft.line("return %s;", sum);
    }

    private void statements() {
        do {
            statement();
        } while (remaining > 0 && !draft.oneIn(3));
    }

    private void statement() {
        remaining--;
        switch (draft.below(remaining > 0 ? 24 : 14)) {
            case 0, 1 -> variable();
            case 2, 3, 4, 5 -> assignment();
            case 6 -> draft.line("note(%s);", expressions.call(expressions.anyType(), 1));
            case 7, 8 -> allocation();
            case 9, 10 -> escape();
            case 11 -> jump();
            case 12 -> bulk();
            case 13, 14 -> elementwise();
            case 15, 16, 17 -> loop();
            case 18, 19 -> conditional();
            case 20 -> selection();
            case 21, 22 -> guarded();
            default -> locked();
        }
    }

    private void locked() {
        String head = "synchronized (%s)".formatted(lock());
        do {
            draft.block(head, this::statements);
        } while (draft.oneIn(3));
    }

    private String lock() {
        return draft.oneIn(4) ? draft.pick("this", "new Object()") : expressions.cell();
    }

    private void variable() {
        Type type = expressions.anyType();
        String name = draft.fresh("v");
        draft.line("%s %s = %s;", type, name, expressions.of(type, 2));
        draft.declare(name, Draft.Role.VARIABLE, type);
    }

    private void assignment() {
        Type type = expressions.anyType();
        String place = expressions.place(type);
        String operator = draft.pick("=", "=", "+=", "-=", type.isIntegral() ? "^=" : "*=");
        // Places of a narrow type are named after it.
        for (Type narrow : List.of(Type.BYTE, Type.SHORT, Type.CHAR)) {
            if (place.startsWith(narrow.toString())) {
                operator += " (" + narrow + ")";
            }
        }
        draft.line("%s %s %s;", place, operator, expressions.of(type, 1 + draft.below(2)));
    }

    private void allocation() {
        String name = draft.fresh("o");
        if (draft.oneIn(4)) {
            Type type = expressions.anyType();
            draft.line("%s[] %s = {%s, %s};", type, name, expressions.of(type, 1), expressions.leaf(type));
            draft.declare(name, Draft.Role.ARRAY, type);
            return;
        }
        String value = expressions.newCell();
        if (draft.oneIn(4)) {
            String other = draft.oneIn(2) ? expressions.newCell() : expressions.cell();
            value = "%s ? %s : %s".formatted(expressions.condition(0), value, other);
        }
        draft.line("Cell %s = %s;", name, value);
        draft.declare(name, Draft.Role.CELL, null);
    }

    private void escape() {
        List<Draft.Role> roles = List.of(Draft.Role.CELL, Draft.Role.ARRAY);
        List<Draft.Name> objects = draft.visible(name -> roles.contains(name.role()));
        if (objects.isEmpty()) {
            allocation();
            return;
        }
        Draft.Name object = draft.pick(objects);
        switch (object.role() == Draft.Role.CELL ? draft.below(6) : 0) {
            case 0, 1 -> draft.block("if (isRare)", () -> draft.line("escaped = %s;", object.text()));
            case 2 -> draft.line("%s.next = %s;", expressions.cell(), object.text());
            case 3 -> draft.line("%s = %s.plus(%s);", object.text(), expressions.cell(), expressions.leaf(Type.INT));
            case 4 -> draft.line("%1$s = %1$s.next == null ? %2$s : %1$s.next;", object.text(), expressions.cell());
            default -> draft.block("if (%s)".formatted(expressions.condition(0)), () -> {
                draft.line("far = %s;", object.text());
            });
        }
    }

    private void jump() {
        draft.block("if (%s)".formatted(draft.oneIn(2) ? "isRare" : expressions.condition(0)), () -> {
            switch (draft.below(loopDepth > 0 ? 6 : 2)) {
                case 0 -> draft.line("return %s;", expressions.of(result, 1));
                case 1 -> draft.line("throw new Thrown(%s);", expressions.cell());
                default -> draft.line(draft.pick("break;", "continue;"));
            }
        });
    }

    private void bulk() {
        Type type = draft.pick(List.of(Type.values()));
        String array = expressions.array(type);
        String other = expressions.array(type);
        switch (draft.below(4)) {
            case 0 -> draft.line("java.util.Arrays.fill(%s, k, 9, (%s) %s);", array, type, expressions.leaf(Type.INT));
            case 1 -> draft.line("%s = %s.clone();", array, other);
            case 2 -> draft.line("((Object[]) shapes)[k] = isRare ? escaped : %s;", expressions.shape());
            default -> {
                String length = draft.pick("n", "k", "2", "17");
                draft.line("System.arraycopy(%s, k, %s, %d, %s);", array, other, draft.below(4), length);
            }
        }
        draft.spend(10);
    }

    private void elementwise() {
        if (!draft.canAfford(3 * Loops.MAX_TRIPS)) {
            assignment();
        } else if (draft.oneIn(4)) {
            loops.search();
        } else {
            loops.elementwise();
        }
    }

    private void loop() {
        loopDepth++;
        if (draft.oneIn(6) && vectors.isAffordable()) {
            vectors.loop(this::statements);
        } else {
            loops.counted(this::statements);
        }
        loopDepth--;
    }

    private void conditional() {
        draft.line("if (%s) {", expressions.condition(1));
        draft.nested(this::statements);
        if (draft.oneIn(2)) {
            draft.line("} else {");
            draft.nested(this::statements);
        }
        draft.line("}");
    }

    private void selection() {
        int spacing = draft.oneIn(3) ? 1000 : 1;
        draft.block("switch (%s %% 5 * %d)".formatted(expressions.of(Type.INT, 1), spacing), () -> {
            for (int key = -draft.below(2), cases = 2 + draft.below(3); cases > 0; key++, cases--) {
                draft.block(cases == 1 && draft.oneIn(2) ? "default:" : "case " + key * spacing + ":", () -> {
                    statement();
                    if (!draft.oneIn(4)) {
                        draft.line("break;");
                    }
                });
            }
        });
    }

    private void guarded() {
        draft.line("try {");
        draft.nested(this::statements);
        boolean hasFinally = draft.oneIn(4);
        if (!hasFinally || draft.oneIn(2)) {
            String name = draft.fresh("e");
            String caught = draft.pick("RuntimeException", "RuntimeException", "Thrown", "ArithmeticException",
                    "IndexOutOfBoundsException", "NullPointerException | ClassCastException");
            draft.line("} catch (%s %s) {", caught, name);
            draft.nested(() -> {
                draft.line("caught(%s);", name);
                assignment();
            });
        }
        if (hasFinally) {
            draft.line("} finally {");
            draft.nested(this::assignment);
        }
        draft.line("}");
    }
}

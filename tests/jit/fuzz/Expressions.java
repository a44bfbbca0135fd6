import java.util.ArrayList;
import java.util.List;

/** Writes random expressions. {@code depth} bounds how deeply operators nest. */
final class Expressions {
    private final Draft draft;

    Expressions(Draft draft) {
        this.draft = draft;
    }

    Type anyType() {
        return draft.pick(Type.COMPUTATIONAL);
    }

    String of(Type type, int depth) {
        if (depth <= 0) {
            return leaf(type);
        }
        int inner = depth - 1;
        return switch (draft.below(16)) {
            case 0, 1, 2, 3, 4 -> binary(type, inner);
            case 5 -> "(%s) %s".formatted(type, conversionSource(type, inner));
            case 6 -> "(%s ? %s : %s)".formatted(condition(inner), of(type, inner), of(type, inner));
            case 7, 8 -> element(type, inner);
            case 9 -> library(type, inner);
            case 10, 11 -> call(type, inner);
            case 12 -> "(%s) %s".formatted(type, throughObject(inner));
            case 13 -> "(%s(%s))".formatted(type.isIntegral() ? draft.pick("-", "~") : "-", of(type, inner));
            default -> leaf(type);
        };
    }

    String leaf(Type type) {
        List<Draft.Name> locals = draft.visible(name -> name.type() == type && name.role() != Draft.Role.ARRAY);
        if (draft.oneIn(4)) {
            return "(" + draft.pick(type.literals) + ")";
        }
        return locals.isEmpty() || draft.oneIn(4) ? field(type) : draft.pick(locals).text();
    }

    /** Something to assign to. */
    String place(Type type) {
        List<Draft.Name> locals = draft.visible(name -> name.type() == type && name.role() == Draft.Role.VARIABLE);
        if (!locals.isEmpty() && draft.oneIn(2)) {
            return draft.pick(locals).text();
        }
        return draft.oneIn(2) ? field(type) : element(type, 1);
    }

    private String field(Type type) {
        if (type == Type.INT && draft.oneIn(4)) {
            return draft.pick("byteField", "shortField", "charField", "volatileInt", "staticInt");
        }
        return draft.oneIn(2) ? type + "Field" : cell() + "." + type + "Value";
    }

    String cell() {
        List<Draft.Name> cells = draft.visible(name -> name.role() == Draft.Role.CELL);
        return cells.isEmpty() || draft.oneIn(5) ? draft.pick("near", "far") : draft.pick(cells).text();
    }

    String newCell() {
        return "new Cell(%s, %s)".formatted(of(Type.INT, 1), leaf(Type.LONG));
    }

    /** One of the subject's arrays, whose lengths are known to be large in calm rounds. */
    String array(Type type) {
        return type + draft.pick("s", "s2");
    }

    private String element(Type type, int depth) {
        List<Draft.Name> small = draft.visible(name -> name.type() == type && name.role() == Draft.Role.ARRAY);
        if (!small.isEmpty() && draft.oneIn(2)) {
            return "%s[%s]".formatted(draft.pick(small).text(), draft.oneIn(6) ? "k & 1" : draft.below(2));
        }
        Type stored = type == Type.INT && draft.oneIn(3) ? draft.pick(List.of(Type.BYTE, Type.SHORT, Type.CHAR)) : type;
        return "%s[%s]".formatted(array(stored), index(depth));
    }

    /** In calm rounds it is nearly always within bounds. */
    String index(int depth) {
        List<Draft.Name> counters = draft.visible(name -> name.role() == Draft.Role.COUNTER && name.type() == Type.INT);
        if (!counters.isEmpty() && !draft.oneIn(4)) {
            return draft.pick(counters).text() + draft.pick("", "", "", " + 1", " + k", " + 3", " / 2", " * 2 & 63");
        }
        return switch (draft.below(8)) {
            case 0 -> "k";
            case 1, 2, 3 -> String.valueOf(draft.below(4));
            default -> "%s & %s".formatted(of(Type.INT, depth), draft.pick("3", "31", "63"));
        };
    }

    private String binary(Type type, int depth) {
        String operator = type.isIntegral()
                ? draft.pick("+", "+", "-", "-", "*", "&", "|", "^", "<<", ">>", ">>>", "/", "%")
                : draft.pick("+", "+", "-", "-", "*", "*", "/", "/", "%");
        boolean divides = type.isIntegral() && "/%".contains(operator);
        String right = divides ? divisor(type, depth) : of(type, depth);
        return "(%s %s %s)".formatted(of(type, depth), operator, right);
    }

    private String divisor(Type type, int depth) {
        return switch (draft.below(5)) {
            case 0 -> "divisor";
            case 1 -> "(%s | 1)".formatted(of(type, depth));
            default -> draft.pick("2", "3", "7", "10", "16", "-1", "-8", "641", "Integer.MIN_VALUE");
        };
    }

    private String conversionSource(Type target, int depth) {
        String narrowing = target == Type.INT ? draft.pick("", "", "(byte) ", "(short) ", "(char) ") : "";
        return narrowing + of(anyType(), depth);
    }

    private String library(Type type, int depth) {
        String pattern = switch (type) {
            case INT -> draft.pick("Math.min(@, @)", "Math.max(@, @)", "Math.abs(@)", "Integer.bitCount(@)",
                    "Integer.numberOfLeadingZeros(@)", "Integer.numberOfTrailingZeros(@)", "Integer.reverseBytes(@)",
                    "Integer.rotateLeft(@, @)", "Integer.compare(@, @)", "Integer.compareUnsigned(@, @)",
                    "Math.floorMod(@, 7)", "Math.addExact(k, (short) @)", "Math.multiplyExact(k, (byte) @)",
                    "Math.floorMod(@, (@ & 255) + 1)", "Math.subtractExact(@, k)", "Math.multiplyExact(@, k)",
                    "Integer.valueOf(@).hashCode()", "TEXT.charAt(@ & 15)");
            case LONG -> draft.pick("Math.min(@, @)", "Math.max(@, @)", "Math.abs(@)", "Math.multiplyHigh(@, @)",
                    "Math.floorMod(@, 1000L)", "Math.addExact(@, @)", "Math.multiplyExact(@, k)",
                    "Long.reverseBytes(@)", "Long.rotateRight(@, k)", "(long) Long.numberOfLeadingZeros(@)",
                    "(long) Long.compare(@, @)", "Long.valueOf(@).longValue()", "Double.doubleToLongBits(@)");
            case FLOAT -> draft.pick("Math.min(@, @)", "Math.max(@, @)", "Math.abs(@)", "(float) Math.round(@)",
                    "Math.signum(@)");
            default -> draft.pick("Math.min(@, @)", "Math.max(@, @)", "Math.abs(@)", "Math.sqrt(@)", "Math.floor(@)",
                    "Math.ceil(@)", "Math.rint(@)", "(double) Double.compare(@, @)");
        };
        StringBuilder text = new StringBuilder();
        for (char character : pattern.toCharArray()) {
            text.append(character == '@' ? "(%s) %s".formatted(type, of(type, depth)) : character);
        }
        return text.toString();
    }

    String call(Type type, int depth) {
        List<Draft.Method> affordable = draft.methods.stream().filter(each -> draft.canAfford(each.cost())).toList();
        if (affordable.isEmpty()) {
            return "(%s) %s".formatted(type, throughObject(depth));
        }
        Draft.Method method = draft.pick(affordable);
        draft.spend(method.cost());
        return "(%s) %s(%s)".formatted(type, method.name(), arguments(method.parameters(), "2", depth));
    }

    String arguments(List<Type> parameters, String fuel, int depth) {
        List<String> arguments = new ArrayList<>(List.of(fuel, draft.oneIn(3) ? newCell() : cell()));
        parameters.forEach(parameter -> arguments.add(of(parameter, depth)));
        return String.join(", ", arguments);
    }

    String shape() {
        return switch (draft.below(6)) {
            case 0 -> "new %s(%s)".formatted(draft.pick("Square", "Circle"), leaf(Type.INT));
            case 1, 2 -> "shapes[%s & %s]".formatted(leaf(Type.INT), draft.pick("1", "3", "7"));
            default -> "shape";
        };
    }

    private String throughObject(int depth) {
        String argument = of(Type.INT, depth);
        return switch (draft.below(8)) {
            case 0, 1 -> "%s.scale(%s)".formatted(shape(), argument);
            case 2 -> "((Measured) %s).measure(%s)".formatted(shape(), cell());
            case 3 -> "((Square) shape).side";
            case 4 -> "%s.addLocked(%s)".formatted(cell(), argument);
            case 5 -> "twice(%s, %s)".formatted(shape(), argument);
            case 6 -> "%s.plus(%s).intValue".formatted(cell(), argument);
            default -> "checked(%s)".formatted(argument);
        };
    }

    String condition(int depth) {
        Type type = anyType();
        return switch (draft.below(depth > 0 ? 12 : 10)) {
            case 0, 1 -> draft.pick("isRare", "isRare", "!isRare");
            case 2 -> "(%s & %s) == 0".formatted(of(Type.INT, depth), draft.pick("1", "3", "63"));
            case 3 -> "%s instanceof %s".formatted(draft.pick("shape", "escaped"), draft.pick("Square", "Circle"));
            case 4 -> "%s %s".formatted(cell(), draft.pick("== " + cell(), "!= null", "== escaped"));
            case 10, 11 -> "(%s %s !(%s))".formatted(condition(depth - 1), draft.pick("&&", "||"), condition(0));
            default -> "%s %s %s".formatted(of(type, depth), draft.pick("<", "<=", ">", ">=", "==", "!="), leaf(type));
        };
    }
}

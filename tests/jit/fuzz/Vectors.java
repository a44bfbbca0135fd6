import java.util.List;

/** Writes loops that keep a vector and a mask of the Vector API across whatever else they do. */
final class Vectors {
    private static final int TRIPS = 3;
    /** What an operation costs in the interpreter, in plain statements. */
    private static final int COST = 30;
    private static final List<Type> TYPES =
            List.of(Type.BYTE, Type.SHORT, Type.INT, Type.LONG, Type.FLOAT, Type.DOUBLE);

    private final Draft draft;
    private final Expressions expressions;

    Vectors(Draft draft, Expressions expressions) {
        this.draft = draft;
        this.expressions = expressions;
    }

    boolean isAffordable() {
        return draft.canAfford(8 * TRIPS * COST);
    }

    void loop(Runnable others) {
        Type type = draft.pick(TYPES);
        String kind = Character.toUpperCase(type.toString().charAt(0)) + type.toString().substring(1) + "Vector";
        String species = kind + ".SPECIES_" + draft.pick("128", "256", "512");
        String load = "%s.fromArray(%s, %s, k)".formatted(kind, species, expressions.array(type));
        String vector = draft.fresh("vector");
        String mask = draft.fresh("mask");
        draft.line("%s %s = %s;", kind, vector, load);
        draft.line("var %s = %s.indexInRange(start, n);", mask, species);
        draft.loop("for (int %1$s = 0; %1$s < %2$d; %1$s++)".formatted(draft.fresh("i"), TRIPS), TRIPS, () -> {
            for (int count = 1 + draft.below(3); count > 0; count--) {
                String statement = statement(type, vector, mask, draft.oneIn(2) ? load : vector + ".neg()");
                if (draft.oneIn(4)) {
                    draft.block("if (%s)".formatted(expressions.condition(0)), () -> draft.line("%s", statement));
                } else {
                    draft.line("%s", statement);
                }
                draft.spend(COST);
            }
            others.run();
        });
        draft.line("note(java.util.Arrays.hashCode(%s.toArray()) + %s.toLong());", vector, mask);
    }

    private String statement(Type type, String vector, String mask, String other) {
        String operator = type.isIntegral()
                ? draft.pick("ADD", "SUB", "MUL", "MIN", "XOR", "LSHL", "ASHR")
                : draft.pick("ADD", "SUB", "MUL", "DIV", "MAX");
        String form = draft.pick(
                "$v = $v.lanewise($op, $other);",
                "$v = $v.lanewise($op, $other);",
                "$v = $v.lanewise($op, $other, $m);",
                "$v = $v.blend($other, $m).abs();",
                "$v = $v.slice(1, $other);",
                "$m = $v.lt($other);",
                "$m = $m.not().or($v.eq($other));",
                "$v.intoArray($array, k + 1);",
                "$v.intoArray($array, k, $m);",
                "note($m.trueCount() + $v.reduceLanes(VectorOperators.MAX));",
                "escaped = isRare ? $v : escaped;");
        return form.replace("$v", vector)
                .replace("$m", mask)
                .replace("$other", other)
                .replace("$op", "VectorOperators." + operator)
                .replace("$array", expressions.array(type));
    }
}

import java.util.List;

/** Writes random loops. Each ends whatever its bounds turn out to be. */
final class Loops {
    /** No loop runs more often. */
    static final int MAX_TRIPS = 70;

    private final Draft draft;
    private final Expressions expressions;

    Loops(Draft draft, Expressions expressions) {
        this.draft = draft;
        this.expressions = expressions;
    }

    void counted(Runnable body) {
        if (!draft.canAfford(4 * MAX_TRIPS) || draft.oneIn(4)) {
            int trips = 1 + draft.below(8);
            write("for (int @ = 0; @ < " + trips + "; @++)", Type.INT, trips, body);
            return;
        }
        if (draft.oneIn(6)) {
            String head = draft.pick(
                    "for (long @ = 0x7ffffff0L; @ < 0x7ffffff0L + n; @ += 2)",
                    "for (long @ = start, end@ = n; @ <= end@; @++)",
                    "for (long @ = Long.MAX_VALUE - (n & 63); @ < Long.MAX_VALUE; @++)",
                    "for (long @ = Long.MIN_VALUE + (n & 63); @ > Long.MIN_VALUE; @--)");
            write(head, Type.LONG, MAX_TRIPS, body);
            return;
        }
        String head = draft.pick(
                "for (int @ = 0; @ < n; @++)",
                "for (int @ = 0; @ < n; @++)",
                "for (int @ = start; @ < n; @++)",
                "for (int @ = start; @ <= n; @ += 3)",
                "for (int @ = n - 1; @ >= start; @--)",
                "for (int @ = n; @ > 0; @ -= 2)",
                "for (int @ = 0; @ < ints.length - 12; @++)",
                "for (int @ = 1; @ < n; @ <<= 1)",
                "for (int @ = base; @ < base + n; @++)",
                "for (int @ = base; @ != base + 20; @++)",
                "for (int @ = base; @ >= base && @ - base < 40; @ += 7)");
        write(head, Type.INT, MAX_TRIPS, body);
    }

    private void write(String head, Type type, int trips, Runnable body) {
        String counter = draft.fresh("i");
        draft.loop(head.replace("@", counter), trips, () -> {
            draft.declare(counter, Draft.Role.COUNTER, type);
            body.run();
        });
    }

    /** A loop that a compiler might vectorise, over arrays that may be the same and indices that may be shifted. */
    void elementwise() {
        Type type = draft.oneIn(3) ? Type.INT : draft.pick(List.of(Type.values()));
        String suffix = draft.fresh("");
        String total = "total" + suffix;
        draft.line("%s[] to%s = %s;", type, suffix, expressions.array(type));
        draft.line("%s[] from%s = %s;", type, suffix, expressions.array(type));
        Type other = draft.pick(List.of(Type.values()));
        draft.line("%s[] other%s = %s;", other, suffix, expressions.array(other));
        draft.line("%s %s = %s;", type.promoted(), total, expressions.leaf(type.promoted()));
        draft.line("%s scalar%s = %s;", type.promoted(), suffix, expressions.leaf(type.promoted()));
        String head = draft.oneIn(4)
                ? "for (int i%1$s = n - 1, end%1$s = %2$s; i%1$s >= end%1$s; i%1$s--)"
                : "for (int i%1$s = %2$s, end%1$s = n; i%1$s < end%1$s; i%1$s++)";
        draft.loop(head.formatted(suffix, draft.pick("0", "0", "1", "start")), MAX_TRIPS, () -> {
            for (int count = draft.oneIn(4) ? 2 : 1; count > 0; count--) {
                String value = lanes(type, suffix, draft.below(3));
                String statement = draft.oneIn(3)
                        ? "%s = %s;".formatted(total, combine(type, total, value))
                        : "to%s[%s] = (%s) %s;".formatted(suffix, shifted(suffix), type, value);
                if (draft.oneIn(4)) {
                    draft.block("if (%s)".formatted(comparison(type, suffix)), () -> draft.line("%s", statement));
                } else {
                    draft.line("%s", statement);
                }
            }
        });
        draft.line("note(%s);", total);
    }

    /** A small loop that may end early, before or after it has changed a field. */
    void search() {
        String suffix = draft.fresh("");
        String counter = "i" + suffix;
        Type type = draft.pick(List.of(Type.values()));
        draft.line("%s[] in%s = %s;", type, suffix, expressions.array(type));
        draft.line("%1$s wanted%2$s = in%2$s[n / 2 + k];", type, suffix);
        draft.line("int %s = start, end%s = n, seen%2$s = 0;", counter, suffix);
        String change = "%s += %s;".formatted(draft.oneIn(2) ? "seen" + suffix : expressions.place(Type.LONG), counter);
        boolean changesFirst = draft.oneIn(3);
        draft.loop("for (; %1$s < end%2$s; %1$s++)".formatted(counter, suffix), MAX_TRIPS, () -> {
            if (changesFirst) {
                draft.line("%s", change);
            }
            draft.block("if (in%1$s[%2$s] == wanted%1$s)".formatted(suffix, counter), () -> draft.line("break;"));
            draft.line("%s", change);
        });
        draft.line("note(%s + seen%s);", counter, suffix);
    }

    private String shifted(String suffix) {
        return "i" + suffix + draft.pick("", "", "", "", "", " + 1", " + 8", " + k");
    }

    private String lanes(Type type, String suffix, int depth) {
        if (depth == 0 && draft.oneIn(5)) {
            return "((%s) other%s[%s])".formatted(type, suffix, shifted(suffix));
        }
        if (depth == 0) {
            return "%s%s[%s]".formatted(draft.pick("from", "from", "to"), suffix, shifted(suffix));
        }
        String left = lanes(type, suffix, depth - 1);
        String count = draft.pick("1", "7", "9", "35", "k", "scalar" + suffix);
        return switch (draft.below(9)) {
            case 0 -> combine(type, left, "scalar" + suffix);
            case 1 -> combine(type, left, draft.oneIn(4) ? "i" + suffix : draft.pick(type.promoted().literals));
            case 2 -> type.isIntegral()
                    ? "(%s %s %s)".formatted(left, draft.pick("<<", ">>", ">>>"), count)
                    : "Math.abs(%s)".formatted(left);
            case 3 -> draft.pick("Math.abs(%s)", "(-%s)").formatted(left);
            case 4 -> "(%s ? %s : %s)".formatted(comparison(type, suffix), left, lanes(type, suffix, 0));
            case 5 -> "((%s) %s)".formatted(type.promoted(), function(type).formatted(left));
            default -> combine(type, left, lanes(type, suffix, depth - 1));
        };
    }

    private String comparison(Type type, String suffix) {
        String relation = draft.pick("<", "<=", ">", ">=", "==", "!=");
        return "%s %s %s".formatted(lanes(type, suffix, 0), relation, draft.pick("scalar" + suffix, "k", "i" + suffix));
    }

    private String function(Type type) {
        if (!type.isIntegral()) {
            return draft.pick(
                    "Math.floor(%s)", "Math.rint(%s)", "Math.sqrt(%s)", "Math.signum(%s)", "Math.round(%s)",
                    "(int) %s", "(long) %s");
        }
        String box = type == Type.LONG ? "Long." : "Integer.";
        return draft.pick(
                box + "bitCount(%s)",
                box + "numberOfLeadingZeros(%s)",
                box + "numberOfTrailingZeros(%s)",
                box + "reverseBytes(%s)",
                box + "reverse(%s)",
                box + "rotateLeft(%s, k)",
                "(byte) %s",
                "(char) %s");
    }

    private String combine(Type type, String left, String right) {
        if (draft.oneIn(6)) {
            return "Math.%s(%s, %s)".formatted(draft.pick("min", "max"), left, right);
        }
        String operator = type.isIntegral() ? draft.pick("+", "+", "-", "*", "&", "|", "^") : draft.pick("+", "*", "/");
        return "(%s %s %s)".formatted(left, operator, right);
    }
}

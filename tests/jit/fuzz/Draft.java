import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** A program while it is being written: its text, the names in scope, and the source of all choices. */
final class Draft {
    enum Role { VARIABLE, COUNTER, CELL, ARRAY }

    /** The type of an array is that of its elements. */
    record Name(String text, Role role, Type type) {}

    /** {@code cost} bounds the statements that one call runs. */
    record Method(String name, Type result, List<Type> parameters, int cost) {}

    /** About how many statements one call of a method may run. */
    private static final int MAX_COST = 2500;

    /** Those that are finished. A method calls only these, and itself with a counter that runs down. */
    final List<Method> methods = new ArrayList<>();

    private final SplittableRandom random;
    private final StringBuilder text = new StringBuilder();
    private final List<Name> names = new ArrayList<>();
    private int indent;
    private int nextName;
    /** How often the current statement may run in one call. */
    private int repeats = 1;
    private int cost;

    Draft(long seed) {
        random = new SplittableRandom(seed);
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int chances) {
        return below(chances) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    String pick(String... choices) {
        return pick(List.of(choices));
    }

    String fresh(String prefix) {
        return prefix + nextName++;
    }

    void declare(String name, Role role, Type type) {
        names.add(new Name(name, role, type));
    }

    List<Name> visible(Predicate<Name> filter) {
        return names.stream().filter(filter).toList();
    }

    void line(String format, Object... parts) {
        text.append("    ".repeat(indent)).append(format.formatted(parts)).append('\n');
        cost += repeats;
    }

    /** Writes the inside of a block, whose names end with it. */
    void nested(Runnable body) {
        int outerNames = names.size();
        indent++;
        body.run();
        indent--;
        names.subList(outerNames, names.size()).clear();
    }

    void block(String head, Runnable body) {
        line("%s {", head);
        nested(body);
        line("}");
    }

    void loop(String head, int trips, Runnable body) {
        repeats *= trips;
        block(head, body);
        repeats /= trips;
    }

    boolean canAfford(int statements) {
        return cost + repeats * statements <= MAX_COST;
    }

    void spend(int statements) {
        cost += repeats * statements;
    }

    /** Returns the cost of what has been written since the last call. */
    int takeCost() {
        int total = cost;
        cost = 0;
        return total;
    }

    @Override
    public String toString() {
        return text.toString();
    }
}

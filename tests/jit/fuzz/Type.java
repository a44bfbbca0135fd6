import java.util.List;
import java.util.Locale;

/** The primitive types that generated programs compute with. */
enum Type {
    INT("0", "1", "-1", "2", "3", "7", "8", "31", "32", "33", "255", "1000", "65535", "0x40000000", "0x7ffffffe",
            "Integer.MAX_VALUE", "Integer.MIN_VALUE"),
    LONG("0L", "1L", "-1L", "3L", "63L", "64L", "1000000007L", "0x7fffffffL", "0x80000000L", "0xffffffffL",
            "0x100000000L", "Long.MAX_VALUE", "Long.MIN_VALUE"),
    FLOAT("0f", "-0f", "1f", "-1.5f", "0.1f", "16777216f", "3e9f", "Float.MIN_VALUE", "Float.MAX_VALUE", "Float.NaN"),
    DOUBLE("0.0", "-0.0", "1.0", "2.0", "-2.5", "0.1", "1e19", "Double.MIN_VALUE", "Double.NEGATIVE_INFINITY",
            "Double.NaN"),
    BYTE,
    SHORT,
    CHAR;

    /** The types of local variables, each as often as it should come up. */
    static final List<Type> COMPUTATIONAL = List.of(INT, INT, INT, INT, LONG, LONG, FLOAT, DOUBLE);

    /** Values at which arithmetic changes its behaviour. */
    final List<String> literals;

    Type(String... literals) {
        this.literals = List.of(literals);
    }

    boolean isIntegral() {
        return this != FLOAT && this != DOUBLE;
    }

    /** The type in which arithmetic on this one is done. */
    Type promoted() {
        return literals.isEmpty() ? INT : this;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

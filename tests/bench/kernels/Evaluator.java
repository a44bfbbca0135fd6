import java.util.Random;

/** Interface calls with many receivers, and type tests: a tree-walking expression evaluator. */
public class Evaluator {

    interface Expression {
        long value(long[] variables);
    }

    record Constant(long number) implements Expression {
        public long value(long[] variables) {
            return number;
        }
    }

    record Variable(int slot) implements Expression {
        public long value(long[] variables) {
            return variables[slot];
        }
    }

    record Sum(Expression a, Expression b) implements Expression {
        public long value(long[] variables) {
            return a.value(variables) + b.value(variables);
        }
    }

    record Product(Expression a, Expression b) implements Expression {
        public long value(long[] variables) {
            return (a.value(variables) * b.value(variables)) % 1_000_003;
        }
    }

    record Choice(Expression test, Expression a, Expression b) implements Expression {
        public long value(long[] variables) {
            return ((test.value(variables) & 1) == 0 ? a : b).value(variables);
        }
    }

    static Expression grow(Random random, int depth) {
        if (depth == 0) {
            return random.nextBoolean() ? new Constant(random.nextInt(99)) : new Variable(random.nextInt(4));
        }
        return switch (random.nextInt(5)) {
            case 0, 1 -> new Sum(grow(random, depth - 1), grow(random, depth - 1));
            case 2, 3 -> new Product(grow(random, depth - 1), grow(random, depth - 1));
            default -> new Choice(grow(random, 0), grow(random, depth - 1), grow(random, depth - 1));
        };
    }

    static int constants(Expression e) {
        if (e instanceof Sum s) {
            return constants(s.a) + constants(s.b);
        }
        if (e instanceof Product p) {
            return constants(p.a) + constants(p.b);
        }
        if (e instanceof Choice c) {
            return constants(c.test) + constants(c.a) + constants(c.b);
        }
        return e instanceof Constant ? 1 : 0;
    }

    public static void main(String[] args) throws Exception {
        Expression tree = grow(new Random(3), 9);
        Laps.run(args, () -> {
            long total = 0;
            for (int i = 0; i < 30_000; i++) {
                total += tree.value(new long[] { i, i * 3, i ^ 77, 5 }) + constants(tree);
            }
            return Long.toString(total);
        });
    }
}

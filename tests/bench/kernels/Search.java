/** Recursion, branches and integer arithmetic: n-queens and a sieve. */
public class Search {

    static int queens(int size, int row, boolean[] columns, boolean[] rising, boolean[] falling) {
        if (row == size) {
            return 1;
        }
        int found = 0;
        for (int column = 0; column < size; column++) {
            int up = row + column;
            int down = row - column + size;
            if (columns[column] || rising[up] || falling[down]) {
                continue;
            }
            columns[column] = rising[up] = falling[down] = true;
            found += queens(size, row + 1, columns, rising, falling);
            columns[column] = rising[up] = falling[down] = false;
        }
        return found;
    }

    static int primes(int limit) {
        boolean[] composite = new boolean[limit];
        int count = 0;
        for (int n = 2; n < limit; n++) {
            if (composite[n]) {
                continue;
            }
            count++;
            for (int multiple = n + n; multiple < limit; multiple += n) {
                composite[multiple] = true;
            }
        }
        return count;
    }

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            int count = 0;
            for (int i = 0; i < 100; i++) {
                count += primes(200_000 + i);
            }
            return count + " " + queens(12, 0, new boolean[12], new boolean[24], new boolean[24]);
        });
    }
}

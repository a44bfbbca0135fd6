/** Counted loops over arrays: range checks, unrolling and vector instructions. */
public class Matrices {

    static void multiply(float[][] a, float[][] b, float[][] product) {
        for (int i = 0; i < a.length; i++) {
            float[] row = product[i];
            java.util.Arrays.fill(row, 0);
            for (int k = 0; k < b.length; k++) {
                float factor = a[i][k];
                float[] other = b[k];
                for (int j = 0; j < row.length; j++) {
                    row[j] += factor * other[j];
                }
            }
        }
    }

    static int dot(int[] a, int[] b) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) {
            sum += a[i] * b[i];
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        int n = 256;
        float[][] a = new float[n][n];
        float[][] b = new float[n][n];
        float[][] product = new float[n][n];
        int[] left = new int[n * 16];
        int[] right = new int[n * 16];
        java.util.Random random = new java.util.Random(2);
        for (int i = 0; i < n * n; i++) {
            a[i / n][i % n] = random.nextFloat();
            b[i / n][i % n] = random.nextFloat();
            left[i % left.length] = random.nextInt();
            right[i % right.length] = random.nextInt();
        }
        Laps.run(args, () -> {
            int check = 0;
            for (int i = 0; i < 20; i++) {
                multiply(a, b, product);
                check = check * 31 + Float.floatToIntBits(product[i][n - 1 - i]);
            }
            int[] changing = left.clone();
            for (int i = 0; i < 60_000; i++) {
                changing[i % changing.length] = i;
                check = check * 31 + dot(changing, right);
            }
            return Integer.toHexString(check);
        });
    }
}

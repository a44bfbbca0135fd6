/** Allocation of short-lived trees beside one long-lived tree. */
public class Trees {

    record Node(Node left, Node right) {
        static Node grow(int depth) {
            return depth == 0 ? new Node(null, null) : new Node(grow(depth - 1), grow(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    public static void main(String[] args) throws Exception {
        Node kept = Node.grow(19);
        Laps.run(args, () -> {
            long nodes = 0;
            for (int depth = 4; depth <= 16; depth += 4) {
                for (int i = 0; i < 1 << (21 - depth); i++) {
                    nodes += Node.grow(depth).size();
                }
            }
            return nodes + " " + kept.size();
        });
    }
}

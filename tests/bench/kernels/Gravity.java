/** Floating point on the fields of small objects. */
public class Gravity {

    static final class Body {

        double x;
        double y;
        double z;
        double vx;
        double vy;
        double vz;
        double mass;
    }

    static void step(Body[] bodies, double dt) {
        for (int i = 0; i < bodies.length; i++) {
            Body a = bodies[i];
            for (int j = i + 1; j < bodies.length; j++) {
                Body b = bodies[j];
                double dx = a.x - b.x;
                double dy = a.y - b.y;
                double dz = a.z - b.z;
                double squared = dx * dx + dy * dy + dz * dz + 0.01;
                double pull = dt / (squared * Math.sqrt(squared));
                a.vx -= dx * b.mass * pull;
                a.vy -= dy * b.mass * pull;
                a.vz -= dz * b.mass * pull;
                b.vx += dx * a.mass * pull;
                b.vy += dy * a.mass * pull;
                b.vz += dz * a.mass * pull;
            }
        }
        for (Body body : bodies) {
            body.x += dt * body.vx;
            body.y += dt * body.vy;
            body.z += dt * body.vz;
        }
    }

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            java.util.Random random = new java.util.Random(1);
            Body[] bodies = new Body[12];
            for (int i = 0; i < bodies.length; i++) {
                Body body = (bodies[i] = new Body());
                body.x = random.nextDouble();
                body.y = random.nextDouble();
                body.z = random.nextDouble();
                body.mass = random.nextDouble();
            }
            for (int i = 0; i < 300_000; i++) {
                step(bodies, 1e-4);
            }
            return Long.toHexString(Double.doubleToLongBits(bodies[0].x + bodies[7].vz));
        });
    }
}

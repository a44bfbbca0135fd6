/** Small immutable values that a good compiler never allocates: rays against spheres. */
public class Vectors {

    record Vec(double x, double y, double z) {
        Vec plus(Vec o) {
            return new Vec(x + o.x, y + o.y, z + o.z);
        }

        Vec minus(Vec o) {
            return new Vec(x - o.x, y - o.y, z - o.z);
        }

        Vec times(double k) {
            return new Vec(x * k, y * k, z * k);
        }

        double dot(Vec o) {
            return x * o.x + y * o.y + z * o.z;
        }

        Vec unit() {
            return times(1 / Math.sqrt(dot(this)));
        }
    }

    record Sphere(Vec centre, double radius) {}

    static double shade(Sphere[] scene, Vec origin, Vec direction, int bounces) {
        double light = 0;
        for (int bounce = 0; bounce < bounces; bounce++) {
            Sphere nearest = null;
            double distance = Double.MAX_VALUE;
            for (Sphere sphere : scene) {
                Vec offset = sphere.centre.minus(origin);
                double along = offset.dot(direction);
                double inside = sphere.radius * sphere.radius - offset.dot(offset) + along * along;
                if (inside < 0) {
                    continue;
                }
                double t = along - Math.sqrt(inside);
                if (t > 1e-6 && t < distance) {
                    distance = t;
                    nearest = sphere;
                }
            }
            if (nearest == null) {
                break;
            }
            origin = origin.plus(direction.times(distance));
            Vec normal = origin.minus(nearest.centre).unit();
            light += Math.max(0, normal.y) / (bounce + 1);
            direction = direction.minus(normal.times(2 * direction.dot(normal)));
        }
        return light;
    }

    public static void main(String[] args) throws Exception {
        Sphere[] scene = new Sphere[9];
        for (int i = 0; i < 9; i++) {
            scene[i] = new Sphere(new Vec((i % 3) * 2 - 2, (i / 3) * 2 - 2, 6 + (i % 2)), 0.95);
        }
        Laps.run(args, () -> {
            double light = 0;
            for (int y = 0; y < 1200; y++) {
                for (int x = 0; x < 1200; x++) {
                    light += shade(scene, new Vec(0, 0, 0), new Vec(x / 1200.0 - 0.5, y / 1200.0 - 0.5, 1).unit(), 4);
                }
            }
            return Long.toHexString(Double.doubleToLongBits(light));
        });
    }
}

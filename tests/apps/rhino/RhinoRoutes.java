import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.Scriptable;

/** Runs routes.js in both of Rhino's execution modes. */
public class RhinoRoutes {

    public static void main(String[] args) throws Exception {
        String source = Files.readString(Path.of(System.getProperty("workload.dir"), "routes.js"));
        try (Context context = Context.enter()) {
            context.setLanguageVersion(Context.VERSION_ES6);
            Callable<String> compiled = load(context, source, 9, 12);
            Callable<String> interpreted = load(context, source, -1, 3);
            Laps.run(args, () -> "compiled " + compiled.call() + " interpreted " + interpreted.call());
        }
    }

    static Callable<String> load(Context context, String source, int level, int trips) {
        context.setOptimizationLevel(level);
        Scriptable scope = context.initStandardObjects();
        context.evaluateString(scope, source, "routes.js", 1, null);
        Function lap = (Function) scope.get("lap", scope);
        return () -> {
            context.setOptimizationLevel(level);
            return Context.toString(lap.call(context, scope, scope, new Object[] { trips }));
        };
    }
}

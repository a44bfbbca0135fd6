import clojure.java.api.Clojure;
import clojure.lang.IFn;

/** Loads orders.clj and calls its lap function. */
public class ClojureOrders {

    public static void main(String[] args) throws Exception {
        Clojure.var("clojure.core", "load-file").invoke(System.getProperty("workload.dir") + "/orders.clj");
        IFn lap = Clojure.var("orders", "lap");
        try {
            Laps.run(args, () -> (String) lap.invoke());
        } finally {
            Clojure.var("clojure.core", "shutdown-agents").invoke();
        }
    }
}

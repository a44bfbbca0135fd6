import java.nio.file.Path;
import org.python.core.Options;
import org.python.core.PyObject;
import org.python.util.PythonInterpreter;

/** Loads review.py and calls its lap function. */
public class JythonReview {

    public static void main(String[] args) throws Exception {
        // Debian keeps the Python library in a folder next to the one that holds the jar.
        Path jar = Path.of(PyObject.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        System.setProperty("python.home", jar.getParent().resolveSibling("jython").toString());
        Options.dont_write_bytecode = true;
        try (PythonInterpreter python = new PythonInterpreter()) {
            python.execfile(System.getProperty("workload.dir") + "/review.py");
            PyObject lap = python.get("lap");
            Laps.run(args, () -> lap.__call__().toString());
        }
    }
}

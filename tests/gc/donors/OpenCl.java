/*
 * @test
 * @summary The work-items of an OpenCL kernel allocate objects, which Java uses after collections
 * @requires java.vm.name ~= ".*bromo.*"
 * @library /lib
 * @run driver OpenCl
 */

import java.nio.file.Path;
import support.Check;
import support.Child;

public class OpenCl {
    public static void main(String[] args) throws Exception {
        Path project = Path.of(System.getProperty("test.root")).toAbsolutePath().getParent();
        Path example = project.resolve("examples/opencl");
        Path include = project.resolve("include");
        Path jni = Path.of(System.getProperty("compile.jdk"), "include");

        ProcessBuilder cc = new ProcessBuilder("cc", "-shared", "-fPIC", "-Wall", "-Werror",
                "-I" + include, "-I" + jni, "-I" + jni.resolve("linux"),
                "-o", "libFactors.so", example.resolve("libFactors.c").toString(), "-lOpenCL");
        Check.equal(0, cc.inheritIO().start().waitFor());
        Child.tool("javac", "-d", ".", example.resolve("Factors.java").toString()).run().exits(0);

        Child factors = Child.launcher("-XX:+VerifyHeap", "-Djava.library.path=.", "-cp", ".", "Factors",
                example.resolve("factors.cl").toString(), include.toString());
        Child.Result result = factors.with("POCL_CACHE_DIR", Path.of("cache").toAbsolutePath().toString()).run();
        result.exits(0).mentions("right: 500000").mentions("360360 = [2, 2, 2, 3, 3, 5, 7, 11, 13]");
        Check.that(!result.out.contains("rounds: 1\n"), "the buffers ran out at least once");
    }
}

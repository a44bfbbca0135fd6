/*
 * @test
 * @summary Seeded random programs give the same results compiled as interpreted, under each stress mode too
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null & vm.opt.UseOptimizer == null
 * @build Runner Subject
 * @run driver RandomPrograms 0 240 40
 */

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Generates programs in batches, and runs each batch in the interpreter and in one of the modes. */
public final class RandomPrograms {
    private static final String VM =
            System.getProperty("fuzz.vm", Path.of(System.getProperty("test.jdk", ""), "bin", "java").toString());
    private static final String CLASS_PATH =
            System.getProperty("test.class.path", System.getProperty("java.class.path"));

    private static final String MODULES = "--add-modules=jdk.incubator.vector";
    private static final String COMPILED = "-XX:BaselineThreshold=4 -XX:+VerifyIR -XX:+PrintCompilation "
            + "-XX:CompileOnly=Program*::*,jdk.incubator.vector.*::*,jdk.internal.vm.vector.*::*,java.util.Objects::* ";
    private static final List<String> MODES = List.of(
            "-Xbatch -XX:CompileThreshold=50",
            "-Xbatch -XX:CompileThreshold=50 -XX:StressDeopt=200",
            "-Xbatch -XX:CompileThreshold=50 -XX:StressGC=200 -Xmx32m",
            "-Xbatch -XX:CompileThreshold=20 -XX:TieredStopAtLevel=1",
            "-Xcomp -XX:CompileThreshold=3000",
            "-Xbatch -XX:CompileThreshold=25 -XX:-UseBenefitInliner");

    private int faults;
    private long compilations;
    private long loopEntries;
    private long deoptimisations;

    /** The arguments are the first seed, the number of programs, and how many of them go in one batch. */
    public static void main(String[] args) throws Exception {
        long first = Long.parseLong(args[0]);
        long count = Long.parseLong(args[1]);
        long batch = Long.parseLong(args[2]);
        RandomPrograms run = new RandomPrograms();
        for (long done = 0; done < count; done += batch) {
            String mode = MODES.get((int) ((first + done) / batch % MODES.size()));
            run.check(first + done, Math.min(batch, count - done), mode);
        }
        System.out.printf("%d programs, %d faults; %d compilations, %d of them for a running loop; %d retired%n",
                count, run.faults, run.compilations, run.loopEntries, run.deoptimisations);
        if (run.faults > 0) {
            throw new AssertionError("compiled code differs from the interpreter");
        }
        if (run.compilations < count || count >= 100 && (run.loopEntries == 0 || run.deoptimisations == 0)) {
            throw new AssertionError("the programs do not reach the optimiser");
        }
    }

    /** The batch's folder is kept only if there is a fault. */
    private void check(long first, long count, String mode) throws Exception {
        Path folder = Files.createDirectories(Path.of("batch-" + first).toAbsolutePath());
        List<String> names = LongStream.range(first, first + count).mapToObj(Generator::className).toList();
        generate(folder, first, names);
        List<String> expected = run(folder, "interpreted", "-Xint", names);
        List<String> actual = run(folder, "compiled", COMPILED + mode, names);

        List<String> problems = new ArrayList<>(readCompilations(folder.resolve("compiled.out")));
        for (int index = 0; index < names.size(); index++) {
            String name = names.get(index);
            if (!finished(expected, index, name) || !finished(actual, index, name)) {
                problems.add(name + " did not finish");
                break;
            }
            if (!expected.get(index).equals(actual.get(index))) {
                problems.add(name + " has another result");
            }
        }
        System.out.printf("seeds %d to %d, %s: %d faults%n", first, first + count - 1, mode, problems.size());
        faults += problems.size();
        if (problems.isEmpty()) {
            delete(folder);
            return;
        }
        problems.forEach(System.out::println);
        System.out.println("To repeat: " + String.join(" ", command(folder, COMPILED + mode)) + " PROGRAM");
    }

    private static boolean finished(List<String> results, int index, String name) {
        return index < results.size() && results.get(index).startsWith(name + " ");
    }

    private static void generate(Path folder, long first, List<String> names) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-nowarn", "-proc:none", MODULES, "-cp", CLASS_PATH));
        for (int index = 0; index < names.size(); index++) {
            Path source = folder.resolve(names.get(index) + ".java");
            arguments.add(Files.writeString(source, Generator.program(first + index)).toString());
        }
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)) != 0) {
            throw new AssertionError("the generator wrote something that is not Java");
        }
    }

    private static List<String> command(Path folder, String flags) {
        List<String> command = new ArrayList<>(List.of(VM, MODULES));
        command.addAll(List.of(flags.split(" ")));
        command.addAll(List.of("-cp", folder + File.pathSeparator + CLASS_PATH, "Runner"));
        return command;
    }

    private static List<String> run(Path folder, String label, String flags, List<String> names) throws Exception {
        List<String> command = command(folder, flags);
        command.addAll(names);
        Path results = folder.resolve(label + ".err");
        Process process = new ProcessBuilder(command)
                .redirectOutput(folder.resolve(label + ".out").toFile())
                .redirectError(results.toFile())
                .start();
        if (!process.waitFor(60 + 2L * names.size(), TimeUnit.SECONDS)) {
            process.destroyForcibly().waitFor();
        }
        return Files.readAllLines(results).stream().filter(line -> !line.startsWith("WARNING: Using incub")).toList();
    }

    /** Returns the refusals. All that javac writes for these programs can be compiled, so each is a fault. */
    private List<String> readCompilations(Path log) throws IOException {
        List<String> lines = Files.readAllLines(log);
        compilations += lines.stream().filter(line -> line.contains(" optimised ")).count();
        loopEntries += lines.stream().filter(line -> line.contains(" optimised ") && line.contains(" @ ")).count();
        deoptimisations += lines.stream().filter(line -> line.contains(" retired ")).count();
        return lines.stream().filter(line -> line.contains(" refused ")).toList();
    }

    private static void delete(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
        }
        Files.delete(folder);
    }
}

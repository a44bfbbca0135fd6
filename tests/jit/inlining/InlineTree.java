import java.util.ArrayList;
import java.util.List;
import support.Check;
import support.Child;

/** What -XX:+PrintInlining says about the last compilation of a program's method {@code root}. */
final class InlineTree {
    static final String BY_FREQUENCY = "-XX:-UseBenefitInliner";
    static final String BY_BENEFIT = "-XX:+UseBenefitInliner";

    private final String prefix;
    private final List<String> sites = new ArrayList<>();

    InlineTree(Class<?> program, String... flags) throws Exception {
        prefix = program.getName() + "::";
        List<String> arguments = new ArrayList<>(List.of("-Xbatch", "-cp", Child.CLASS_PATH));
        arguments.add("-XX:CompileOnly=" + prefix + "root");
        arguments.add("-XX:CompileCommand=PrintInlining," + prefix + "root");
        arguments.addAll(List.of(flags));
        arguments.add(program.getName());
        for (String line : Child.launcher(arguments.toArray(String[]::new)).run().exits(0).out.split("\n")) {
            if (line.equals(prefix + "root")) {
                sites.clear();
            } else if (line.startsWith("  ")) {
                Check.that(line.matches(" +@ \\d+ .+ -> \\w+: .+ \\| \\w+=.+"), "a reason and numbers in " + line);
                sites.add(line);
            }
        }
        Check.that(!sites.isEmpty(), "root was compiled");
    }

    /** The sites of a method of the program have these verdicts, in this order. */
    InlineTree decides(String method, String... verdicts) {
        List<String> found = sites.stream()
                .filter(site -> site.contains(prefix + method + " -> "))
                .map(site -> site.substring(site.indexOf(" -> ") + 4, site.indexOf(" | ")))
                .toList();
        Check.equal(List.of(verdicts), found);
        return this;
    }

    /** So many sites have this text. */
    InlineTree has(int count, String text) {
        Check.that(count(text) == count, count + " sites have '" + text + "', and not " + count(text));
        return this;
    }

    InlineTree hasAtMost(int count, String text) {
        Check.that(count(text) <= count, "at most " + count + " sites have '" + text + "', and not " + count(text));
        return this;
    }

    private long count(String text) {
        return sites.stream().filter(site -> site.contains(text)).count();
    }

    /** The tree without its numbers. */
    List<String> shape() {
        return sites.stream().map(site -> site.substring(0, site.indexOf(" | "))).toList();
    }
}

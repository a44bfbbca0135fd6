/*
 * @test
 * @summary Byte Buddy attaches to its own process, and advises a method that is compiled and running
 * @requires vm.compMode == "null" & vm.opt.UseOptimizer == null & vm.opt.StressGC == null
 * @comment Debian's Byte Buddy reads no later class files.
 * @requires jdk.version.major == 17
 * @library /lib
 * @run driver ByteBuddy
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Child;

public class ByteBuddy {
    private static final String LIBRARIES = "/usr/share/java/byte-buddy.jar:/usr/share/java/byte-buddy-agent.jar";
    private static final String PROGRAM = """
        import static net.bytebuddy.matcher.ElementMatchers.named;

        import java.util.concurrent.CountDownLatch;
        import net.bytebuddy.agent.ByteBuddyAgent;
        import net.bytebuddy.agent.builder.AgentBuilder;
        import net.bytebuddy.asm.Advice;

        public class Advised {
            static class Worker {
                int sign(long number) {
                    return number < 0 ? -1 : 1;
                }
            }

            static class Doubling {
                @Advice.OnMethodExit
                static void exit(@Advice.Return(readOnly = false) int result) {
                    result *= 2;
                }
            }

            public static void main(String[] args) throws Exception {
                CountDownLatch hot = new CountDownLatch(1);
                Worker worker = new Worker();
                Thread loop = new Thread(() -> {
                    for (long count = 0; worker.sign(count) == 1; count++) {
                        if (count % 20_000_000 == 19_999_999) {
                            hot.countDown();
                        }
                    }
                    System.out.println("the loop saw " + worker.sign(-1));
                });
                loop.start();
                hot.await();
                new AgentBuilder.Default()
                    .disableClassFormatChanges()
                    .with(AgentBuilder.RedefinitionStrategy.RETRANSFORMATION)
                    .with(AgentBuilder.Listener.StreamWriting.toSystemError().withErrorsOnly())
                    .type(named("Advised$Worker"))
                    .transform((builder, type, loader, module, domain) ->
                        builder.visit(Advice.to(Doubling.class).on(named("sign"))))
                    .installOn(ByteBuddyAgent.install());
                loop.join();
            }
        }
        """;

    public static void main(String[] args) throws Exception {
        Files.writeString(Path.of("Advised.java"), PROGRAM);
        Child.tool("javac", "-cp", LIBRARIES, "Advised.java").run().exits(0);
        Child.java("-cp", LIBRARIES + ":.", "Advised").run().prints("the loop saw -2");
    }
}

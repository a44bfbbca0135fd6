/*
 * @test
 * @summary A security manager is asked about the references of archived classes, whenever it is installed
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp" & jdk.version.major < 24
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver SecurityManagers
 */

import support.Child;

public class SecurityManagers {
    static final String MAIN = """
            public class Main {
                static class Early {
                    static Object use() {
                        return sun.reflect.ReflectionFactory.class;
                    }
                }

                static class Late {
                    static int hot(boolean reads) {
                        return reads ? sun.misc.Unsafe.ADDRESS_SIZE : 0;
                    }

                    static Object reference() {
                        java.util.function.Function<String, Object> make = sun.misc.Signal::new;
                        return make;
                    }

                    static Object heir() {
                        return new Heir();
                    }
                }

                static class Heir implements sun.misc.SignalHandler {
                    public void handle(sun.misc.Signal signal) {}
                }

                static void attempt(java.util.function.Supplier<Object> action) {
                    try {
                        action.get();
                        System.out.print("+");
                    } catch (SecurityException refusal) {
                        System.out.print("-");
                    } catch (BootstrapMethodError refusal) {
                        System.out.print(refusal.getCause() instanceof SecurityException ? "!" : "?");
                    }
                }

                public static void main(String[] args) {
                    String plan = args[0];
                    for (int i = 0; i < 20_000; i++) {
                        Late.hot(plan.equals("none"));
                    }
                    if (plan.equals("between")) {
                        attempt(Early::use);
                    }
                    if (plan.equals("between") || plan.equals("later")) {
                        System.setSecurityManager(new SecurityManager());
                    }
                    attempt(Early::use);
                    attempt(() -> Late.hot(true));
                    attempt(Late::reference);
                    attempt(Late::heir);
                    System.out.println();
                }
            }
            """;
    static final String ALLOW = "-Djava.security.manager=allow";

    public static void main(String[] args) throws Exception {
        Archives.build("app", MAIN);
        run("-XX:ArchiveClassesAtExit=app.jsa", ALLOW, "none").prints("++++");
        run("-XX:SharedArchiveFile=app.jsa", "-Djava.security.manager", "first").prints("--!-");
        run("-XX:SharedArchiveFile=app.jsa", ALLOW, "later").prints("--!-");

        // A reference that has been resolved before the manager came stays so.
        run("-XX:ArchiveClassesAtExit=app.jsa", ALLOW, "between").exits(0);
        run("-XX:SharedArchiveFile=app.jsa", ALLOW, "between").prints("++-!-");
    }

    static Child.Result run(String archive, String manager, String plan) throws Exception {
        return Child.launcher(archive, manager, "-Xshare:auto", "-cp", "app.jar", "Main", plan).run();
    }
}

/*
 * @test
 * @summary The exit code tells how the program ended
 * @library /lib
 * @run driver ExitCodes
 */

import support.Child;

public class ExitCodes {
    public static void main(String[] args) throws Exception {
        end("return").prints("hook");
        end("exit").exits(42).mentions("hook");
        end("halt").prints();
        end("throw").exits(1).mentions("Exception in thread \"main\" java.lang.IllegalStateException: on purpose");
        end("outlive").prints("after main", "hook");
    }

    private static Child.Result end(String how) throws Exception {
        return Child.java(Program.class.getName(), how).run();
    }

    public static class Program {
        public static void main(String[] args) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
            Thread main = Thread.currentThread();
            switch (args[0]) {
                case "exit" -> System.exit(42);
                case "halt" -> Runtime.getRuntime().halt(0);
                case "throw" -> throw new IllegalStateException("on purpose");
                case "outlive" -> new Thread(() -> outlive(main)).start();
                default -> { }
            }
        }

        private static void outlive(Thread main) {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("after main");
        }
    }
}

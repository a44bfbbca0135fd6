/*
 * @test
 * @summary The threads that a dump holds back leave the same objects as when they run from the start
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode != "Xint" & vm.compMode != "Xcomp"
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver HeldBackThreads
 */

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import support.Check;

public class HeldBackThreads {
    /** Prints the graph that the library's own threads can reach, with objects numbered in the order they are found. */
    static class Graph {
        /**
         * A native address, the cleaner's list of what else the program has opened or linked, and a thread group's
         * lists of subgroups. JDK 21 picks the list by whether it has booted, so these are printed as one.
         */
        static final Set<String> LEFT_OUT =
                Set.of("eetop", "phantomCleanableList", "activeList", "groups", "ngroups", "weaks", "nweaks");
        static final Map<Object, Integer> NUMBERS = new IdentityHashMap<>();
        static final List<Object> FOUND = new ArrayList<>();

        static String name(Object value) {
            if (value == null || value instanceof String || value instanceof Class || value instanceof Number
                    || value instanceof Boolean) {
                return String.valueOf(value);
            }
            if (value instanceof ClassLoader loader) {
                return loader.getName();
            }
            return "#" + NUMBERS.computeIfAbsent(value, first -> FOUND.add(first) ? FOUND.size() : 0);
        }

        static void printFields(Class<?> type, Object owner) throws IllegalAccessException {
            for (Field field : type.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers()) == (owner == null) && !LEFT_OUT.contains(field.getName())) {
                    field.setAccessible(true);
                    System.out.println("  " + field.getName() + " = " + name(field.get(owner)));
                }
            }
        }

        static void printElements(Object[] elements) {
            System.out.println("  " + Arrays.stream(elements).map(Graph::name).toList());
        }

        public static void main(String[] args) throws Exception {
            List<Thread> threads = new ArrayList<>(Thread.getAllStackTraces().keySet());
            threads.sort(Comparator.comparing(Thread::getName));
            for (Thread thread : threads) {
                String stack = "";
                while (thread.isDaemon() && !stack.contains(".wait") && !stack.contains(".park")) {
                    stack = Arrays.toString(thread.getStackTrace());
                }
                name(thread);
            }
            for (String root : List.of("Reference", "Finalizer", "ReferenceQueue")) {
                printFields(Class.forName("java.lang.ref." + root), null);
            }
            for (int i = 0; i < FOUND.size(); i++) {
                Object object = FOUND.get(i);
                System.out.println(name(object) + " " + object.getClass().getName());
                if (object instanceof ThreadGroup group) {
                    ThreadGroup[] subgroups = new ThreadGroup[group.activeGroupCount()];
                    group.enumerate(subgroups);
                    printElements(subgroups);
                }
                if (object instanceof Object[] elements) {
                    printElements(elements);
                } else if (object != Thread.currentThread()) {
                    for (Class<?> type = object.getClass(); type != null; type = type.getSuperclass()) {
                        printFields(type, object);
                    }
                }
            }
        }
    }

    static String graph(String sharing) throws Exception {
        List<String> options = new ArrayList<>(List.of(sharing, "-XX:SharedArchiveFile=held.jsa"));
        String[] packages = {"java.lang", "java.lang.ref", "java.security", "java.util.concurrent.locks",
            "jdk.internal.misc", "jdk.internal.ref"};
        for (String name : packages) {
            options.add("--add-opens=java.base/" + name + "=ALL-UNNAMED");
        }
        return Archives.running(options, Graph.class.getName()).run().exits(0).mentions("Finalizer").out;
    }

    public static void main(String[] args) throws Exception {
        Archives.dumping("held.jsa").run().exits(0);
        Check.equal(graph("-Xshare:off"), graph("-Xshare:on"));
    }
}

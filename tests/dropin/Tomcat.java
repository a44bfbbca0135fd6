/*
 * @test
 * @summary Tomcat starts from its script, compiles a JSP, is redeployed under load, and stops cleanly on SIGTERM
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver/timeout=300 Tomcat 3 2
 */

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import support.Check;
import support.Child;
import support.JavaHome;

/** The arguments are the seconds of load, and the number of redeployments. */
public class Tomcat {
    private static final String CATALINA_HOME = "/usr/share/tomcat10";
    private static final int CLIENTS = 4;
    private static final String SERVER = """
        <Server port="-1">
          <Service name="Catalina">
            <Connector address="127.0.0.1" port="%d"/>
            <Engine name="Catalina" defaultHost="localhost" backgroundProcessorDelay="1">
              <Host name="localhost" appBase="webapps"/>
            </Engine>
          </Service>
        </Server>
        """;
    private static final String PAGE = """
        <%%@ page session="false" %%>
        version %d on <%%= System.getProperty("java.vm.vendor") %%>
        sum <%%= java.util.stream.IntStream.rangeClosed(1, 100).boxed().reduce(0, Integer::sum) %%>
        """;

    private final int port;
    /** Odd while a redeployment is under way. */
    private final AtomicInteger phase = new AtomicInteger();
    private final AtomicLong served = new AtomicLong();
    private final AtomicLong failed = new AtomicLong();
    private volatile boolean isOver;

    private Tomcat(int port) {
        this.port = port;
    }

    public static void main(String[] args) throws Exception {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        JavaHome home = JavaHome.create("jdk");
        for (String folder : List.of("webapps", "logs", "temp")) {
            Files.createDirectories(Path.of("base", folder));
        }
        Child.of(Path.of("cp"), "-rL", CATALINA_HOME + "/skel/conf", "base").run().exits(0);
        Files.writeString(Path.of("base/conf/server.xml"), SERVER.formatted(port));

        Path log = Path.of("catalina.out");
        Process server = home.under(CATALINA_HOME + "/bin/catalina.sh", "run")
            .with("CATALINA_BASE", Path.of("base").toAbsolutePath().toString())
            .with("CATALINA_OPTS", "-server -Xmx512m -XX:+UseG1GC -XX:+HeapDumpOnOutOfMemoryError")
            .start(log);
        try {
            new Tomcat(port).exercise(server, Integer.parseInt(args[0]), Integer.parseInt(args[1]));
            server.destroy();
            Check.that(server.waitFor(60, TimeUnit.SECONDS), "Tomcat has stopped");
            Check.equal(143, server.exitValue());
            Check.contains("Destroying ProtocolHandler", logs());
        } finally {
            server.destroyForcibly();
            System.out.println(Files.readString(log).lines().limit(60).reduce("", (all, line) -> all + line + "\n"));
        }
    }

    private static String logs() throws IOException {
        return Files.readString(Path.of("catalina.out"));
    }

    private void exercise(Process server, int seconds, int redeployments) throws Exception {
        deploy(0, server);
        List<Thread> clients = new ArrayList<>();
        for (int i = 0; i < CLIENTS; i++) {
            Thread client = new Thread(this::load);
            client.setDaemon(true);
            client.start();
            clients.add(client);
        }
        for (int version = 1; version <= redeployments; version++) {
            Thread.sleep(1000L * seconds / redeployments);
            phase.incrementAndGet();
            deploy(version, server);
            phase.incrementAndGet();
            System.out.printf("version %d: %d served, %s%n", version, served.get(), resident(server));
        }
        isOver = true;
        for (Thread client : clients) {
            client.join();
        }
        Check.that(served.get() > 0, "requests were served");
        Check.equal(0, failed.get());
    }

    private static String resident(Process server) throws IOException {
        List<String> status = Files.readAllLines(Path.of("/proc/" + server.pid() + "/status"));
        return status.stream().filter(line -> line.startsWith("VmRSS")).findFirst().orElseThrow();
    }

    private void deploy(int version, Process server) throws Exception {
        Path war = Path.of("next.war");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(war))) {
            zip.putNextEntry(new ZipEntry("index.jsp"));
            zip.write(PAGE.formatted(version).getBytes(StandardCharsets.UTF_8));
        }
        Files.move(war, Path.of("base/webapps/app.war"), StandardCopyOption.ATOMIC_MOVE);
        while (!get().contains("version " + version + " on bromo")) {
            Check.that(server.isAlive(), "Tomcat is running");
            Thread.sleep(100);
        }
    }

    private void load() {
        while (!isOver) {
            int before = phase.get();
            String page = get();
            if (page.contains("sum 5050")) {
                served.incrementAndGet();
            } else if (before % 2 == 0 && phase.get() == before) {
                System.out.println("failed: " + page);
                failed.incrementAndGet();
            }
        }
    }

    /** The page, or what went wrong. */
    private String get() {
        try {
            var connection = (HttpURLConnection) new URL("http://127.0.0.1:" + port + "/app/").openConnection();
            try (var body = connection.getInputStream()) {
                return new String(body.readAllBytes(), StandardCharsets.UTF_8);
            }
        } catch (IOException failure) {
            return failure.toString();
        }
    }
}

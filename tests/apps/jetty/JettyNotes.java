import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.zip.GZIPInputStream;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.gzip.GzipHandler;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Four users each post, read and delete their own notes. */
public class JettyNotes {

    static final int USERS = 4;
    static final int NOTES = 30;

    static class Notes extends HttpServlet {

        final transient Map<String, String> notes = new ConcurrentHashMap<>();

        @Override
        protected void doPost(HttpServletRequest request, HttpServletResponse response) {
            notes.put(request.getPathInfo(), request.getParameter("text"));
            response.setStatus(HttpServletResponse.SC_CREATED);
        }

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
            response.setContentType("text/html;charset=utf-8");
            PrintWriter page = response.getWriter();
            page.println("<h1>" + request.getCookies()[0].getValue() + "</h1>");
            for (String word : notes.get(request.getPathInfo()).split(" ")) {
                page.println("<li>" + word + "</li>");
            }
        }

        @Override
        protected void doDelete(HttpServletRequest request, HttpServletResponse response) {
            response.setStatus(notes.remove(request.getPathInfo()) == null ? 404 : 204);
        }
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
        ServerConnector connector = (ServerConnector) server.getConnectors()[0];
        connector.setIdleTimeout(600_000);
        ServletContextHandler context = new ServletContextHandler(server, "/");
        context.addServlet(new ServletHolder(new Notes()), "/notes/*");
        context.setGzipHandler(new GzipHandler());
        server.start();
        URI base = URI.create("http://127.0.0.1:" + connector.getLocalPort() + "/notes/");
        HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
        ExecutorService pool = Executors.newFixedThreadPool(USERS);
        try {
            Laps.run(args, () -> {
                List<Future<Integer>> visits = new ArrayList<>();
                for (int i = 0; i < USERS; i++) {
                    int user = i;
                    visits.add(pool.submit(() -> visit(client, base, user)));
                }
                long hash = 0;
                for (Future<Integer> visit : visits) {
                    hash = hash * 31 + visit.get();
                }
                return "requests=" + USERS * NOTES * 3 + " hash=" + hash;
            });
        } finally {
            pool.shutdown();
            server.stop();
        }
    }

    static int visit(HttpClient client, URI base, int user) throws Exception {
        Random random = new Random(user);
        int hash = 0;
        for (int note = 0; note < NOTES; note++) {
            StringJoiner text = new StringJoiner(" ");
            random.ints(10 + random.nextInt(300), 0, 5000).forEach(n -> text.add("caf\u00e9" + n));
            var to = HttpRequest.newBuilder(base.resolve(user + "/" + note)).header("Cookie", "user=u" + user);
            var form = HttpRequest.BodyPublishers.ofString("text=" + URLEncoder.encode(text.toString(), UTF_8));
            for (var request : List.of(
                to.copy().header("Content-Type", "application/x-www-form-urlencoded").POST(form),
                to
                    .copy()
                    .header("Accept-Encoding", note % 3 == 0 ? "gzip" : "identity")
                    .GET(),
                to.copy().DELETE()
            )) {
                HttpResponse<byte[]> response = client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
                if (response.statusCode() >= 300) {
                    throw new AssertionError(response);
                }
                byte[] body = response.body();
                if (response.headers().firstValue("Content-Encoding").isPresent()) {
                    try (var gzip = new GZIPInputStream(new ByteArrayInputStream(body))) {
                        body = gzip.readAllBytes();
                    }
                }
                hash = Objects.hash(hash, response.statusCode(), Arrays.hashCode(body));
            }
        }
        return hash;
    }
}

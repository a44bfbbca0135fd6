import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Strings: building, searching, hashing, encoding and regular expressions. */
public class Text {

    public static void main(String[] args) throws Exception {
        Pattern request = Pattern.compile("(GET|PUT) /(\\w+)/(\\d+)");
        Laps.run(args, () -> {
            StringBuilder log = new StringBuilder();
            for (int i = 0; i < 150_000; i++) {
                log.append("host-")
                    .append(i % 251)
                    .append(i % 5 == 0 ? " PUT /" : " GET /");
                log.append(i % 3 == 0 ? "orders" : "users")
                    .append('/')
                    .append(i * 7919L)
                    .append(" status=ok\n");
            }
            String text = new String(log.toString().getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
            long check = 0;
            for (String line : text.split("\n")) {
                Matcher match = request.matcher(line);
                if (match.find() && match.group(2).equals("orders")) {
                    check += Long.parseLong(match.group(3));
                }
                String key = line.substring(0, line.indexOf(' ')) + "#" + line.length();
                check += key.toUpperCase(Locale.ROOT).hashCode() + line.indexOf("status") + line.compareTo(key);
            }
            return Long.toString(check);
        });
    }
}

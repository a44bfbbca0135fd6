import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.spi.ToolProvider;

/**
 * Runs javac again and again in one warm VM. A request is a count and that many texts, the arguments; the answer is
 * javac's exit code and one text, its messages. A text is its length and its UTF-8. Numbers take four bytes.
 */
public final class CompileServer {
    private CompileServer() {}

    public static void main(String[] args) throws IOException {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        DataInputStream requests = new DataInputStream(new BufferedInputStream(System.in));
        DataOutputStream answers = new DataOutputStream(System.out);
        System.setOut(System.err);
        while (true) {
            String[] arguments;
            try {
                arguments = new String[requests.readInt()];
            } catch (EOFException done) {
                return;
            }
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = new String(requests.readNBytes(requests.readInt()), StandardCharsets.UTF_8);
            }

            StringWriter messages = new StringWriter();
            PrintWriter writer = new PrintWriter(messages);
            answers.writeInt(javac.run(writer, writer, arguments));
            byte[] text = messages.toString().getBytes(StandardCharsets.UTF_8);
            answers.writeInt(text.length);
            answers.write(text);
            answers.flush();
        }
    }
}

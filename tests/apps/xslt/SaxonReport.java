import java.io.File;
import java.io.StringReader;
import java.io.StringWriter;
import java.time.LocalDate;
import java.util.Random;
import javax.xml.parsers.SAXParserFactory;
import javax.xml.transform.Source;
import javax.xml.transform.sax.SAXSource;
import net.sf.saxon.s9api.Processor;
import net.sf.saxon.s9api.Xslt30Transformer;
import org.xml.sax.InputSource;

/** Renders a lending library's records through report.xsl. */
public class SaxonReport {

    static final String[] WORDS = "river stone winter garden letter night glass harbour salt crow orchard map".split(
        " "
    );
    static final int BOOKS = 1200;

    public static void main(String[] args) throws Exception {
        String library = library(new Random(9));
        String stylesheet = new File(System.getProperty("workload.dir"), "report.xsl").toURI().toString();
        Laps.run(args, () -> {
            Processor saxon = new Processor(false);
            Xslt30Transformer report = saxon
                .newXsltCompiler()
                .compile(source(new InputSource(stylesheet)))
                .load30();
            StringWriter html = new StringWriter();
            report.transform(source(new InputSource(new StringReader(library))), saxon.newSerializer(html));
            return "chars=" + html.getBuffer().length() + " hash=" + html.toString().hashCode();
        });
    }

    /** Uses the JDK's parser, whichever others happen to be installed. */
    static Source source(InputSource input) throws Exception {
        return new SAXSource(SAXParserFactory.newDefaultNSInstance().newSAXParser().getXMLReader(), input);
    }

    static String library(Random random) {
        StringBuilder xml = new StringBuilder("<library>\n");
        for (int i = 0; i < BOOKS; i++) {
            xml.append(
                "<book id='b"
                    + i
                    + "' author='Writer "
                    + random.nextInt(300)
                    + "' price='"
                    + random.nextInt(60)
                    + "."
                    + random.nextInt(100)
                    + "'><blurb>"
            );
            for (int w = 0; w < 20; w++) {
                String word = WORDS[random.nextInt(WORDS.length)];
                xml.append(random.nextInt(8) == 0 ? "<em>" + word + "</em> &amp; " : word + " ");
            }
            xml.append("</blurb></book>\n");
        }
        for (int i = 0; i < 4 * BOOKS; i++) {
            LocalDate out = LocalDate.of(2020, 1, 1).plusDays(random.nextInt(1000));
            xml.append(
                "<loan book='b"
                    + random.nextInt(BOOKS)
                    + "' out='"
                    + out
                    + "' back='"
                    + out.plusDays(random.nextInt(60))
                    + "'/>\n"
            );
        }
        return xml.append("</library>").toString();
    }
}

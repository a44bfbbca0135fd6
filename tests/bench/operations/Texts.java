import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Base64;

/** Characters, and short and long strings. */
public class Texts {

    private static final int COUNT = 500;
    private static String[] words = Inputs.words('a', COUNT + 1);
    private static String[] twins = Inputs.words('a', COUNT + 1);
    private static String[] wideWords = Inputs.words('\u03b1', COUNT + 1);
    private static String text = String.join(" ", words);
    private static String twin = String.join(" ", twins);
    private static String wideText = String.join(" ", wideWords);
    private static char[] chars = text.toCharArray();
    private static char[] buffer = new char[2 * chars.length];
    private static byte[] token = Inputs.bytes(18);
    private static String mime = Base64.getMimeEncoder().encodeToString(Inputs.bytes(4000));

    public static void main(String[] args) throws Exception {
        Operations.time(Texts.class, args);
    }

    static long digitsAndSpaces() {
        long sum = 0;
        for (int i = 0; i < chars.length; i++) {
            sum += Character.isDigit(chars[i]) || Character.isWhitespace(chars[i]) ? 1 : 0;
        }
        return sum;
    }

    static long letterCases() {
        long sum = 0;
        for (int i = 0; i < chars.length; i++) {
            sum += Character.isLowerCase(chars[i]) && !Character.isUpperCase(chars[i]) ? 1 : 0;
        }
        return sum;
    }

    static long equalWords() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += words[i].equals(twins[i]) ? 1 : 0;
        }
        return sum;
    }

    static long equalTexts() {
        return text.equals(twin) ? 1 : 0;
    }

    static long compareTexts() {
        return text.compareTo(twin);
    }

    static long equalIgnoringCase() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += words[i].equalsIgnoreCase(twins[i]) ? 1 : 0;
        }
        return sum;
    }

    static long startsWith() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += words[i].startsWith(twins[i]) ? 1 : 0;
        }
        return sum;
    }

    static long findCharInWords() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += words[i].indexOf('e') + wideWords[i].indexOf('\u03b5');
        }
        return sum;
    }

    static long findCharInTexts() {
        return text.indexOf('!') + wideText.indexOf('!');
    }

    static long findLastChar() {
        return text.lastIndexOf('!');
    }

    static long hashNewWords() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += words[i].substring(1).hashCode();
        }
        return sum;
    }

    static long hashNewText() {
        return wideText.substring(1).hashCode();
    }

    static long getCharsOfWords() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            words[i].getChars(0, words[i].length(), buffer, 0);
            sum += buffer[1];
        }
        return sum;
    }

    static long getCharsOfWideWords() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            wideWords[i].getChars(0, wideWords[i].length(), buffer, 0);
            sum += buffer[1];
        }
        return sum;
    }

    static long getCharsOfText() {
        text.getChars(0, text.length(), buffer, 0);
        return buffer[100];
    }

    static long wordsFromChars() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += new String(chars, i, 3 + (i & 7)).charAt(2);
        }
        return sum;
    }

    static long textFromChars() {
        return new String(chars).charAt(100);
    }

    static long encodeWords() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += words[i].getBytes(StandardCharsets.UTF_8)[1];
        }
        return sum;
    }

    static long decodeWords() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += new String(words[i].getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8).charAt(1);
        }
        return sum;
    }

    static long encodeLatin1() throws Exception {
        return StandardCharsets.ISO_8859_1.newEncoder().encode(CharBuffer.wrap(chars)).get(100);
    }

    static long encodeAscii() throws Exception {
        return StandardCharsets.US_ASCII.newEncoder().encode(CharBuffer.wrap(chars)).get(100);
    }

    static long builderChains() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += new StringBuilder().append(words[i]).append('=').append(i).toString().hashCode();
        }
        return sum;
    }

    static long bufferChains() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += new StringBuffer().append(words[i]).append('=').append(i).toString().hashCode();
        }
        return sum;
    }

    static long replaceInText() {
        return text.replace("e", "ee").length();
    }

    static long base64OfTokens() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            sum += Base64.getDecoder().decode(Base64.getEncoder().encode(token))[3];
        }
        return sum;
    }

    static long decodeMime() {
        return Base64.getMimeDecoder().decode(mime)[100];
    }
}

/** Prints each argument on a line, but for one that starts with a question mark, the system property of that name. */
public class Echo {
    public static void main(String[] args) {
        for (String argument : args) {
            System.out.println(argument.startsWith("?") ? System.getProperty(argument.substring(1)) : argument);
        }
    }
}

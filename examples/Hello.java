/** Greets the world, and says which VM it runs on. */
public class Hello {
    public static void main(String[] args) {
        String name = args.length > 0 ? String.join(" ", args) : "world";
        System.out.println("Hello, " + name + "!");
        System.out.println("This is " + System.getProperty("java.vm.name") + ", on JDK " + Runtime.version().feature());
    }
}

/*
 * @test
 * @summary Maven and Ant build a project on a created JDK, and fork its tests on bromo too
 * @requires java.vm.name ~= ".*bromo.*" & vm.compMode == "null" & vm.opt.UseOptimizer == null
 * @requires vm.opt.StressGC == null & vm.opt.StressDeopt == null
 * @library /lib
 * @run driver/timeout=300 BuildTools
 */

import java.nio.file.Files;
import java.nio.file.Path;
import support.Check;
import support.Child;
import support.JavaHome;

public class BuildTools {
    private static final String MAIN = """
        public class Vendor {
            public static String name() {
                return System.getProperty("java.vm.vendor");
            }

            public static void main(String[] args) {
                System.out.println("fork on " + name());
            }
        }
        """;
    private static final String TEST = """
        public class VendorTest {
            @org.junit.Test
            public void runsInAForkOnBromo() {
                org.junit.Assert.assertEquals("bromo", Vendor.name());
                org.junit.Assert.assertTrue(System.getProperty("sun.java.command").contains("surefire"));
            }
        }
        """;
    private static final String POM = """
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>sample</groupId>
          <artifactId>sample</artifactId>
          <version>1</version>
          <properties>
            <maven.compiler.source>17</maven.compiler.source>
            <maven.compiler.target>17</maven.compiler.target>
            <argLine>-Xmx256m -XX:+UseParallelGC -XX:TieredStopAtLevel=1</argLine>
          </properties>
          <dependencies>
            <dependency>
              <groupId>junit</groupId>
              <artifactId>junit</artifactId>
              <version>4.x</version>
            </dependency>
          </dependencies>
        </project>
        """;
    private static final String BUILD = """
        <project default="run">
          <target name="run">
            <echo message="ant on ${java.vm.vendor}"/>
            <mkdir dir="built"/>
            <javac srcdir="src/main/java" destdir="built" fork="true" includeantruntime="false">
              <compilerarg value="-J-showversion"/>
            </javac>
            <jar destfile="built.jar" basedir="built"/>
            <java classname="Vendor" classpath="built.jar" fork="true" failonerror="true"/>
          </target>
        </project>
        """;

    public static void main(String[] args) throws Exception {
        JavaHome home = JavaHome.create("jdk");
        JavaHome.write("src/main/java/Vendor.java", MAIN);
        JavaHome.write("src/test/java/VendorTest.java", TEST);
        JavaHome.write("pom.xml", POM);
        JavaHome.write("build.xml", BUILD);

        // Maven writes to its repository, so it gets one of links to Debian's.
        Child.of(Path.of("cp"), "-rs", "/usr/share/maven-repo", "repository").run().exits(0);
        home.under("mvn", "--offline", "--batch-mode", "-Dmaven.repo.local=repository", "package")
            .with("MAVEN_OPTS", "-showversion")
            .run()
            .exits(0)
            .mentions("bromo 64-Bit")
            .mentions("Tests run: 1, Failures: 0, Errors: 0");
        Check.that(Files.exists(Path.of("target/sample-1.jar")), "Maven has made the jar");

        // Debian's Ant asks for a security manager, which JDK 24 has dropped.
        if (Runtime.version().feature() < 24) {
            Child.Result ant = home.under("ant").run().exits(0);
            ant.mentions("ant on bromo").mentions("[javac] bromo").mentions("fork on bromo");
        }
    }
}

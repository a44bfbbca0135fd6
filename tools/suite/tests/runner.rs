//! The runner on small trees of tests, with HotSpot as the VM.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

struct Tree(TempDir);

impl Tree {
    fn new() -> Self {
        let tree = Self(TempDir::with_prefix("my tésts ").unwrap());
        tree.write("TEST.ROOT", "requires.properties = java.vm.name\r\n");
        tree
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("tests").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn test(&self, class: &str, tags: &str, main: &str) {
        let method = format!("public static void main(String[] args) throws Exception {{ {main} }}");
        let source = format!("/*\r\n * @test\r\n * {tags}\r\n */\r\npublic class {class} {{ {method} }}");
        self.write(&format!("area/{class}.java"), &source);
    }

    /// The exit code, and all that was printed.
    fn run(&self, arguments: &[&str]) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bromo-suite"));
        let output = command.current_dir(&self.0).arg("--hotspot").args(arguments).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }
}

#[test]
fn verdicts_follow_jtreg() {
    let tree = Tree::new();
    tree.test("Flags", "@run main/othervm -Da=1 Flags 1", r#"assert args[0].equals(System.getProperty("a"));"#);
    tree.test("Driver", "@run driver Driver", "assert false;");
    tree.test("Expected", "@run main/fail Expected", "assert false;");
    tree.test("Internal", "@modules java.base/jdk.internal.misc", "jdk.internal.misc.VM.initLevel();");
    tree.test("Skipped", r#"@requires java.vm.name ~= ".*bromo.*" | vm.opt.UseSerialGC != true"#, "assert false;");
    tree.test("Throws", "", r#"System.out.println("<a> & \1"); throw new Error("on purpose");"#);
    tree.test("InThread", "", "var t = new Thread(() -> { throw new Error(); }); t.start(); t.join();");
    tree.test("Exits", "", "System.exit(0);");
    tree.test("Hangs", "@run main/timeout=1 Hangs", "Thread.sleep(600_000);");
    tree.test("Broken", "", "not Java");
    tree.test("Mistagged", "@rum main", "");

    let (code, output) = tree.run(&["-o", "-ea", "-o", "-XX:+UseSerialGC", "--junit", "out/junit.xml"]);
    assert_eq!(code, 1);
    let expected = [
        "FAILED area/InThread.java",
        "java.lang.Error: on purpose",
        "Exits did not return: exit status: 0",
        "Hangs: timed out after 1s",
        "it does not compile",
        "@rum main: unknown tag",
        "skipped area/Skipped.java",
        "\n4 passed, 6 failed, 1 skipped\n",
    ];
    expected.iter().for_each(|text| assert!(output.contains(text), "no '{text}' in:\n{output}"));

    let repeat = output.lines().find(|line| line.ends_with("SuiteMain Throws)")).unwrap();
    assert!(Command::new("sh").args(["-c", repeat]).output().unwrap().stdout.starts_with(b"<a> &"));
    let xml = fs::read_to_string(tree.0.path().join("out/junit.xml")).unwrap();
    assert!(xml.contains(r#"failures="6""#) && xml.contains("&lt;a&gt; &amp; ") && !xml.contains('\x01'), "{xml}");
}

#[test]
fn a_change_to_a_library_is_noticed() {
    let tree = Tree::new();
    tree.test("User", "@library /lib", "System.out.println(kit.Outer.text());");
    tree.write("lib/kit/Outer.java", "package kit; public class Outer extends Inner {}");
    for word in ["first", "second"] {
        let method = format!(r#"public static String text() {{ return "{word}"; }}"#);
        tree.write("lib/kit/Inner.java", &format!("package kit; public class Inner {{ {method} }}"));
        let (code, output) = tree.run(&["-v", "tests/area/User.java"]);
        assert!(code == 0 && output.contains(word), "{output}");
    }
    assert_eq!(tree.run(&["Absent"]), (2, "Error: no test's name contains 'Absent'\n".into()));
}

#[test]
fn later_compilations_replace_classes_and_native_libraries_are_built() {
    let tree = Tree::new();
    let tags = "@build Caller @compile next/Part.java @run main/othervm/native -ea Caller";
    tree.test("Caller", tags, r#"System.loadLibrary("Part"); assert Part.answer() == 42;"#);
    tree.write("area/Part.java", "class Part { static int answer() { return 0; } }");
    tree.write("area/next/Part.java", "class Part { static native int answer(); }");
    tree.write("area/libPart.c", "#include <jni.h>\njint Java_Part_answer(JNIEnv *env, jclass class) { return 42; }");
    let (code, output) = tree.run(&[]);
    assert_eq!(code, 0, "{output}");
}

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use tempfile::tempdir;

use super::*;
use crate::options::VmOptions;

fn parse_in(environment: &Environment, words: &[&str]) -> Result<CommandLine> {
    CommandLine::parse(words.iter().map(OsString::from), environment, &mut Vec::new())
}

fn parse(words: &[&str]) -> CommandLine {
    parse_in(&Environment::default(), words).unwrap()
}

fn property(line: &CommandLine, name: &str) -> String {
    let options = VmOptions::parse(&line.vm_options, &Environment::default(), &mut Vec::new()).unwrap();
    options.properties.get(name).unwrap().to_str().unwrap().to_owned()
}

fn run(kind: MainKind, name: &str) -> Action {
    Action::Run(Main { kind, name: name.into() })
}

#[test]
fn options_end_at_the_main_class() {
    let line = parse(&["-server", "-noverify", "-mx1g", "-p", "mods", "Main", "-version", "@file", ""]);
    assert_eq!(line.action, run(MainKind::Class, "Main"));
    assert_eq!(line.arguments, ["-version", "@file", ""]);
    let expected = [
        "-Xverify:none",
        "-Xmx1g",
        "--module-path=mods",
        "-Djava.class.path=.",
        "-Dsun.java.command=Main -version @file ",
        "-Dsun.java.launcher=SUN_STANDARD",
    ];
    assert_eq!(line.vm_options, expected);
}

#[test]
fn arguments_need_not_be_utf8() {
    let latin1 = OsStr::from_bytes(b"caf\xE9");
    let line = CommandLine::parse(["Main".into(), latin1.into()], &Environment::default(), &mut Vec::new()).unwrap();
    assert_eq!(line.arguments, [latin1]);
}

#[test]
fn the_last_class_path_wins_over_the_environment() {
    let environment = Environment { classpath: Some("env".into()), ..Environment::default() };
    let class_path = |words| property(&parse_in(&environment, words).unwrap(), "java.class.path");
    assert_eq!(class_path(&["Main"]), "env");
    assert_eq!(class_path(&["-cp", "a", "--class-path=b", "Main"]), "b");
    assert_eq!(property(&parse(&["-Djava.class.path=c", "Main"]), "java.class.path"), "c");
}

#[test]
fn wildcards_find_jars() {
    let folder = tempdir().unwrap();
    for name in ["b é.JAR", "a.jar", "c.zip"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let lib = folder.path().display();
    let line = parse(&["-cp", &format!("x::{lib}/*:{lib}/none/*:{lib}/a*"), "Main"]);
    assert_eq!(property(&line, "java.class.path"), format!("x::{lib}/a.jar:{lib}/b é.JAR:{lib}/none/*:{lib}/a*"));
}

#[test]
fn a_jar_is_the_whole_class_path() {
    let folder = tempdir().unwrap();
    let jar = &format!("{}/app.jar", folder.path().display());
    let attempt = || parse_in(&Environment::default(), &["-cp", "ignored", "-jar", "-ea", jar, "x"]);

    assert!(attempt().unwrap_err().0.starts_with("Unable to access jarfile"));
    fs::write(jar, "PK, but cut short before its directory").unwrap();
    assert!(attempt().unwrap_err().0.starts_with("Invalid or corrupt jarfile"));
    fs::write(jar, [b"PK\x05\x06".as_slice(), &[0; 18]].concat()).unwrap();
    let line = attempt().unwrap();
    assert_eq!(line.action, run(MainKind::Jar, jar));
    assert_eq!(&property(&line, "java.class.path"), jar);
}

#[test]
fn modules() {
    for words in [&["-m", "app/p.Main", "-ea"][..], &["--module=app/p.Main", "-ea"]] {
        let line = parse(words);
        assert_eq!(line.action, run(MainKind::Module, "app/p.Main"));
        assert_eq!(line.arguments, ["-ea"]);
        assert_eq!(property(&line, "jdk.module.main"), "app");
        assert_eq!(property(&line, "java.class.path"), "");
    }
}

#[test]
fn a_source_file_must_exist_or_be_announced() {
    let file = tempfile::Builder::new().suffix(".java").tempfile().unwrap();
    let path = file.path().to_str().unwrap();
    let source_launcher = run(MainKind::Source, "jdk.compiler/com.sun.tools.javac.launcher.Main");

    let line = parse(&[path, "x"]);
    assert_eq!((&line.action, &line.arguments), (&source_launcher, &vec![path.into(), "x".into()]));
    assert_eq!(parse(&["--source", "17", "script"]).action, source_launcher);
    assert_eq!(parse(&["Absent.java"]).action, run(MainKind::Class, "Absent.java"));
}

#[test]
fn questions() {
    assert_eq!(parse(&[]).action, Action::Missing);
    assert_eq!(parse(&["-version", "-cp"]).action, Action::Version(Stream::Stderr));
    assert_eq!(parse(&["--help"]).action, Action::Help(Stream::Stdout));
    assert_eq!(parse(&["--list-modules", "Main"]).action, Action::ListModules);
    assert_eq!(parse(&["-d", "java.sql"]).action, Action::DescribeModule("java.sql".into()));
    assert_eq!(parse(&["-XshowSettings:vm"]).show_settings.as_deref(), Some("-XshowSettings:vm"));
}

#[test]
fn argument_files_expand_once_and_only_before_the_main_class() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let at = &format!("@{}", file.path().display());
    fs::write(&file, "-cp\r\n\"my lib\"\r\nMain @inner").unwrap();

    let line = parse(&[at, at]);
    assert_eq!(property(&line, "java.class.path"), "my lib");
    assert_eq!(line.arguments, ["@inner", at]);
    assert_eq!(parse(&["@@Main"]).action, run(MainKind::Class, "@Main"));
    assert_eq!(parse(&["--disable-@files", at]).action, run(MainKind::Class, at));
}

#[test]
fn the_environment_gives_options_but_no_program() {
    let with = |options: &str| {
        parse_in(&Environment { jdk_java_options: Some(options.into()), ..Environment::default() }, &["-Da=2", "Main"])
    };
    let line = with("-Da=1 -cp 'my lib'").unwrap();
    assert_eq!((property(&line, "a"), property(&line, "java.class.path")), ("2".into(), "my lib".into()));
    assert!(with("Other").unwrap_err().0.starts_with("Cannot specify main class"));
    assert!(with("-jar").unwrap_err().0.starts_with("Option -jar is not allowed"));
    assert!(with("-m app").unwrap_err().0.starts_with("Option -m is not allowed"));
}

#[test]
fn mistakes_are_named() {
    let cases: [(&[&str], &str); 7] = [
        (&["-cp"], "-cp requires class path specification"),
        (&["-p", "-ea", "Main"], "-p requires module path specification"),
        (&["--add-opens="], "--add-opens requires modules to be specified"),
        (&["-jar"], "-jar requires jar file specification"),
        (&["--source", "17"], "--source requires a source file"),
        (&["--source", "17", "-jar", "a.jar"], "option -jar is not allowed with --source"),
        (&["@/no/such/file"], "could not open `/no/such/file': No such file or directory (os error 2)"),
    ];
    for (words, message) in cases {
        assert_eq!(parse_in(&Environment::default(), words).unwrap_err().0, message);
    }
}

#[test]
fn help_covers_both_grammars() {
    assert!(help::standard().contains("-p, --module-path <PATH>"));
    assert!(help::extra().contains("-XX:StressGC=<number>"));
}

/// Run with `UPDATE_EXPECT=1` to write the page again.
#[test]
fn the_page_of_options_is_current() {
    let page = format!(
        include_str!("options_page.md"),
        standard = help::standard().trim_end(),
        extra = help::EXTRA_OPTIONS,
        flags = crate::options::Flags::markdown().trim_end(),
        logging = crate::xlog::help().trim_end(),
    );
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/options.md")].assert_eq(&page);
}

//! The tags of a test: the part of jtreg's language that `docs/testing.md` lists.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// The options of `java` whose value is the next word.
const OPTIONS_WITH_VALUE: [&str; 9] = [
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
];

#[derive(Debug, Default, PartialEq)]
pub struct Description {
    pub summary: String,
    pub requirements: Vec<String>,
    pub libraries: Vec<String>,
    /// `module`, `module/package`, or that with `:open` or `:+open`.
    pub modules: Vec<String>,
    pub enable_preview: bool,
    /// These all come before the runs, which is what lets their result be cached.
    pub compilations: Vec<Compilation>,
    pub runs: Vec<Run>,
}

#[derive(Debug, Hash, PartialEq)]
pub enum Compilation {
    /// Classes, or `package.*`, to compile unless that has been done.
    Build(Vec<String>),
    Compile {
        arguments: Vec<String>,
        must_fail: bool,
    },
}

#[derive(Debug, PartialEq)]
pub struct Run {
    /// A driver runs without the flags under test, which are for the VMs that it starts.
    pub is_driver: bool,
    pub must_fail: bool,
    pub is_native: bool,
    pub timeout: Duration,
    pub flags: Vec<String>,
    pub class: String,
    pub arguments: Vec<String>,
}

/// A comment that starts with `@test`, as the name and the words of each tag.
pub struct Comment<'a>(Vec<(&'a str, Vec<&'a str>)>);

pub fn comments(source: &str) -> Vec<Comment<'_>> {
    let bodies = source.split("/*").skip(1).filter_map(|rest| Some(rest.split_once("*/")?.0));
    let tagged = bodies.filter_map(|body| {
        let lines = body.split(['\n', '\r']).map(|line| line.trim_start().trim_start_matches('*'));
        let mut words = lines.flat_map(str::split_whitespace);
        let mut tags = vec![(words.next().filter(|&word| word == "@test")?, Vec::new())];
        for word in words {
            if word.starts_with('@') {
                tags.push((word, Vec::new()));
            } else {
                tags.last_mut()?.1.push(word);
            }
        }
        Some(Comment(tags))
    });
    tagged.collect()
}

impl Comment<'_> {
    pub fn id(&self) -> Option<&str> {
        self.0[0].1.first()?.strip_prefix("id=")
    }

    /// `class` is that of the file, which is run if the tags name nothing to compile or run.
    pub fn describe(&self, class: &str) -> Result<Description> {
        let mut description = Description::default();
        for (tag, words) in &self.0[1..] {
            description.add(&tag[1..], words).with_context(|| [&[*tag][..], words].concat().join(" "))?;
        }
        if description.runs.is_empty() {
            match description.compilations.last() {
                None => description.add_action("main", &[class])?,
                Some(Compilation::Build(_)) => bail!("@build must be followed by @run"),
                Some(Compilation::Compile { .. }) => {}
            }
        }
        let classes = description.runs.iter().map(|run| Compilation::Build(vec![run.class.clone()]));
        description.compilations.extend(classes);
        Ok(description)
    }
}

impl Description {
    fn add(&mut self, tag: &str, words: &[&str]) -> Result<()> {
        match tag {
            "summary" => self.summary = words.join(" "),
            "bug" | "comment" | "author" | "key" => {}
            "requires" => self.requirements.push(words.join(" ")),
            "library" => self.libraries.extend(owned(words)),
            "modules" => self.modules.extend(owned(words)),
            "enablePreview" => self.enable_preview = words != ["false"],
            "run" => self.add_action(words.first().context("no action")?, &words[1..])?,
            _ if tag == "build" || tag.split('/').next() == Some("compile") => self.add_action(tag, words)?,
            _ => bail!("unknown tag"),
        }
        Ok(())
    }

    fn add_action(&mut self, action: &str, words: &[&str]) -> Result<()> {
        let mut options = action.split('/');
        let kind = options.next().unwrap_or_default();
        let (mut must_fail, mut is_native, mut is_other_vm, mut timeout) = (false, false, false, DEFAULT_TIMEOUT);
        for option in options {
            match (option, option.strip_prefix("timeout=")) {
                ("fail", _) => must_fail = true,
                ("native", _) => is_native = true,
                ("othervm", _) => is_other_vm = true,
                (_, Some(seconds)) => {
                    let seconds: u32 = seconds.parse().context("the time limit is not a number of seconds")?;
                    timeout = Duration::from_secs(if seconds == 0 { u32::MAX } else { seconds }.into());
                }
                _ => bail!("unknown option /{option}"),
            }
        }

        match kind {
            "build" => self.compilations.push(Compilation::Build(owned(words))),
            "compile" => {
                ensure!(self.runs.is_empty(), "it must come before the first @run");
                self.compilations.push(Compilation::Compile { arguments: owned(words), must_fail });
            }
            "main" | "driver" => {
                let mut count = 0;
                while let Some(flag) = words.get(count).filter(|word| word.starts_with('-')) {
                    count += 1 + usize::from(OPTIONS_WITH_VALUE.contains(flag));
                }
                ensure!(count == 0 || is_other_vm, "VM flags need main/othervm");
                let class = (*words.get(count).context("no class to run")?).to_owned();
                let (flags, arguments) = (owned(&words[..count]), owned(&words[count + 1..]));
                let is_driver = kind == "driver";
                self.runs.push(Run { is_driver, must_fail, is_native, timeout, flags, class, arguments });
            }
            _ => bail!("unknown action"),
        }
        Ok(())
    }

    /// The options for `@modules` and `@enablePreview`. Only a VM can open a package.
    pub fn module_options(&self, for_vm: bool) -> Vec<String> {
        let mut options = Vec::from_iter(self.enable_preview.then(|| "--enable-preview".to_owned()));
        for entry in &self.modules {
            let (name, access) = entry.split_once(':').unwrap_or((entry, ""));
            options.push(format!("--add-modules={}", name.split('/').next().unwrap_or_default()));
            if name.contains('/') && access != "open" {
                options.push(format!("--add-exports={name}=ALL-UNNAMED"));
            }
            if for_vm && access.ends_with("open") {
                options.push(format!("--add-opens={name}=ALL-UNNAMED"));
            }
        }
        options
    }
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(tags: &str) -> Result<Description> {
        comments(&format!("/* Licence */\n/**\n * @test\n{tags}\n */"))[0].describe("Own")
    }

    #[test]
    fn line_ends_and_blank_lines_do_not_matter() {
        let tags = " * @summary Two\n *   lines\n * @run main/othervm/timeout=5 --add-opens a/b=c -Xint Main -x y";
        let description = describe(tags).unwrap();
        assert_eq!(description, describe(&tags.replace('\n', " \r\n\r\n\t")).unwrap());
        assert_eq!(description.summary, "Two lines");
        let run = &description.runs[0];
        assert_eq!(run.flags, ["--add-opens", "a/b=c", "-Xint"]);
        assert_eq!((&*run.class, &run.arguments, run.timeout.as_secs()), ("Main", &owned(&["-x", "y"]), 5));
    }

    #[test]
    fn the_default_is_to_run_the_file() {
        assert_eq!(describe("").unwrap().runs[0].class, "Own");
        assert!(describe("@compile Own.java").unwrap().runs.is_empty());
        assert!(comments("/** Mentions @test in passing. */").is_empty());
    }

    #[test]
    fn mistakes_name_the_tag() {
        let cases = [
            ("@sumary x", "@sumary x: unknown tag"),
            ("@run", "@run: no action"),
            ("@run shell x.sh", "@run shell x.sh: unknown action"),
            ("@run main -Xint Own", "@run main -Xint Own: VM flags need main/othervm"),
            ("@run main/othervm -p", "@run main/othervm -p: no class to run"),
            ("@run main Own @compile B.java", "@compile B.java: it must come before the first @run"),
            ("@build Own", "@build must be followed by @run"),
        ];
        for (tags, message) in cases {
            assert_eq!(format!("{:#}", describe(tags).unwrap_err()), message);
        }
    }
}

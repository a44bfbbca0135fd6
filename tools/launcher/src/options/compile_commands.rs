//! `-XX:CompileCommand` in HotSpot's syntaxes, and the other options that choose methods.

use std::fs;
use std::io::{self, Write};

use bromo_runtime::{MethodPattern, MethodSet};

use super::Flags;
use crate::error::{Result, error};
use crate::text::suggestion;

/// As HotSpot spells them when it echoes one. Case does not matter.
const COMMANDS: [&str; 8] =
    ["exclude", "compileonly", "inline", "dontinline", "print", "PrintAssembly", "PrintInlining", "PrintIR"];

/// The methods that each option applies to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CompileCommands {
    pub exclude: MethodSet,
    pub compile_only: MethodSet,
    pub inline: MethodSet,
    pub dont_inline: MethodSet,
    pub print_assembly: MethodSet,
    pub print_inlining: MethodSet,
    pub print_ir: MethodSet,
    /// The lines for standard output that confirm the commands before the first `quiet`.
    pub echo: Vec<String>,
    is_quiet: bool,
}

impl CompileCommands {
    /// `ignore` is told of each command that bromo does not have.
    pub(super) fn new(flags: &Flags, ignore: &mut dyn FnMut(&str)) -> Result<Self> {
        let all_if = |is_on| if is_on { MethodSet::all() } else { MethodSet::default() };
        let mut commands = Self {
            exclude: listed("CompileExclude", &flags.compile_exclude)?,
            compile_only: listed("CompileOnly", &flags.compile_only)?,
            print_assembly: all_if(flags.print_assembly),
            print_inlining: all_if(flags.print_inlining),
            print_ir: all_if(flags.print_ir),
            ..Self::default()
        };
        for line in flags.compile_command.0.iter().flat_map(|text| text.lines()) {
            commands.apply(line, ignore).map_err(|why| error!("Invalid CompileCommand '{line}': {why}"))?;
        }
        let path = &flags.compile_command_file;
        if !path.is_empty() {
            let bytes = fs::read(path).unwrap_or_else(|cause| {
                let _ = writeln!(io::stderr(), "Warning: the CompileCommandFile {path} cannot be read: {cause}");
                Vec::new()
            });
            for (number, line) in (1..).zip(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines()) {
                let invalid = |why| error!("Invalid command '{}' in line {number} of {path}: {why}", line.trim());
                commands.apply(line, ignore).map_err(invalid)?;
            }
        }
        Ok(commands)
    }

    fn apply(&mut self, line: &str, ignore: &mut dyn FnMut(&str)) -> std::result::Result<(), &'static str> {
        let line = line.split('#').next().unwrap_or_default();
        let words: Vec<_> = line.split([',', ' ', '\t', '\r']).filter(|word| !word.is_empty()).collect();
        let Some((&command, rest)) = words.split_first() else { return Ok(()) };
        if command.eq_ignore_ascii_case("quiet") {
            self.is_quiet = true;
            return Ok(());
        }
        let is_option = command.eq_ignore_ascii_case("option");
        if !is_option && known(command, ignore).is_none() {
            return Ok(());
        }
        let (pattern, rest) = pattern(rest)?;
        let settings = match (is_option, rest) {
            (true, []) => return Err("it names no option"),
            (true, ["bool", name, value]) => vec![(*name, truth(value)?)],
            (true, ["intx" | "uintx" | "double" | "ccstr" | "ccstrlist", name, ..]) => vec![(*name, true)],
            (true, names) => names.iter().map(|&name| (name, true)).collect(),
            (false, []) => vec![(command, true)],
            (false, [value]) => vec![(command, truth(value)?)],
            (false, _) => return Err("there is more than a pattern and a value"),
        };
        for (name, value) in settings {
            if let Some(name) = known(name, ignore) {
                self.set(name, pattern.clone(), value);
            }
        }
        Ok(())
    }

    fn set(&mut self, command: &str, pattern: MethodPattern, value: bool) {
        if !self.is_quiet {
            self.echo.push(format!("CompileCommand: {command} {pattern} bool {command} = {value}"));
        }
        let set = match command {
            "exclude" => &mut self.exclude,
            "compileonly" => &mut self.compile_only,
            "inline" => &mut self.inline,
            "dontinline" => &mut self.dont_inline,
            "PrintInlining" => &mut self.print_inlining,
            "PrintIR" => &mut self.print_ir,
            _ => &mut self.print_assembly,
        };
        set.set(pattern, value);
    }
}

fn known(name: &str, ignore: &mut dyn FnMut(&str)) -> Option<&'static str> {
    let found = COMMANDS.into_iter().find(|command| command.eq_ignore_ascii_case(name));
    if found.is_none() {
        ignore(&format!("the CompileCommand '{name}', which bromo does not have{}", suggestion(name, COMMANDS)));
    }
    found
}

fn truth(word: &str) -> std::result::Result<bool, &'static str> {
    word.to_ascii_lowercase().parse().map_err(|_| "only true or false may follow the pattern")
}

/// Takes `pkg.Class::method`, `pkg/Class.method` or `pkg/Class method`, and any descriptor, from the front.
fn pattern<'w>(words: &'w [&'w str]) -> std::result::Result<(MethodPattern, &'w [&'w str]), &'static str> {
    let without_descriptor = |word: &'w str| word.split_at(word.find('(').unwrap_or(word.len()));
    let (first, mut rest) = words.split_first().ok_or("it needs a method pattern")?;
    let (head, mut descriptor) = without_descriptor(first);
    let (class, name) = match (head.split_once("::").or_else(|| head.rsplit_once('.')), rest) {
        (Some(parts), _) => parts,
        (None, [second, others @ ..]) => {
            let name;
            ((name, descriptor), rest) = (without_descriptor(second), others);
            (head, name)
        }
        (None, []) => (head, ""),
    };
    if let [next, others @ ..] = rest
        && descriptor.is_empty()
        && next.starts_with('(')
    {
        (descriptor, rest) = (next, others);
    }
    Ok((MethodPattern::new(class, name, descriptor)?, rest))
}

/// Either side of `::` may be empty, for any. An item without `::` is a whole class, or HotSpot's
/// `pkg/Class.method`. `a.b` can be either, so it is both.
fn listed(option: &str, items: &[String]) -> Result<MethodSet> {
    let mut set = MethodSet::default();
    for item in items {
        let invalid = |why| error!("Invalid pattern '{item}' in {option}: {why}");
        if let Some((class, name)) = item.split_once("::") {
            let [class, name] = [class, name].map(|part| if part.is_empty() { "*" } else { part });
            set.set(pattern(&[&format!("{class}::{name}")]).map_err(invalid)?.0, true);
            continue;
        }
        let readings = [MethodPattern::new(item, "*", ""), pattern(&[item]).map(|(pattern, _)| pattern)];
        if let [Err(why), Err(_)] = readings {
            return Err(invalid(why));
        }
        for pattern in readings.into_iter().flatten() {
            set.set(pattern, true);
        }
    }
    Ok(set)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::flag_value::Repeated;

    fn parse(lines: &[&str]) -> Result<(Vec<String>, Vec<String>)> {
        let compile_command = Repeated(lines.iter().map(ToString::to_string).collect());
        let mut ignored = Vec::new();
        let commands =
            CompileCommands::new(&Flags { compile_command, ..Flags::default() }, &mut |what| ignored.push(what.into()));
        Ok((commands?.echo, ignored))
    }

    #[test]
    fn each_syntax_is_echoed_as_hotspot_does() {
        let cases = [
            ("exclude java/lang/String indexOf", "exclude java/lang/String.indexOf bool exclude = true"),
            ("dontinline,a.B::c(I)I", "dontinline a/B.c(I)I bool dontinline = true"),
            ("inline,*Foo.b*,()V", "inline *Foo.b*()V bool inline = true"),
            ("option,A::b,PrintInlining", "PrintInlining A.b bool PrintInlining = true"),
            ("printinlining,A::b,false", "PrintInlining A.b bool PrintInlining = false"),
            ("compileonly,A,b", "compileonly A.b bool compileonly = true"),
            ("print,Café::<init>", "print Café.<init> bool print = true"),
        ];
        for (line, echo) in cases {
            assert_eq!(parse(&[line, "quiet", "exclude,B::c"]).unwrap().0, [format!("CompileCommand: {echo}")]);
        }
    }

    #[test]
    fn other_commands_are_ignored_with_a_warning() {
        let (echo, ignored) = parse(&["blackhole,A::b", "exlude,A::b", "option,A::b,intx,MaxNodeLimit,9"]).unwrap();
        assert_eq!((echo.len(), ignored.len()), (0, 3));
        assert!(ignored[1].ends_with("Did you mean 'exclude'?"), "{ignored:?}");
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            ("exclude", "it needs a method pattern"),
            ("exclude,Foo", "it needs a class and a method"),
            ("exclude,::", "it needs a class and a method"),
            ("exclude,a*b::c", "* may only start or end"),
            ("exclude,A::b,perhaps", "only true or false"),
            ("option,A::b", "it names no option"),
        ];
        for (line, expected) in cases {
            let message = parse(&[line]).unwrap_err().0;
            assert!(message.contains(expected), "{line}: {message}");
        }
    }
}

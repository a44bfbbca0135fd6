//! Makes an archive with a dumper of its own, which needs no class list, and then starts a VM from that archive.

use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use bromo::engine::{JavaResult, Thread, Value};
use bromo::installation::Installation;
use bromo::layout::{Arena, ClassId, Tag};
use bromo::options::VmOptions;
use bromo::runtime::{DumpRequest, Dumper, Runtime, Sections, TrainingRun};
use bromo::{Environment, assembly, cds, jdk, sharing};

/// Archives a class, and all the classes in its package that it leads to.
struct PackageDumper {
    root: &'static str,
}

/// The classes that a constant pool names.
fn named_classes(class: ClassId) -> Vec<String> {
    let Some(pool) = class.pool else { return Vec::new() };
    let indices = (0..pool.tags.len() as u16).filter(|&index| pool.tag(index) == Tag::Class);
    indices.map(|index| pool.symbol(index).to_string()).collect()
}

fn package_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(package, _)| package)
}

// SAFETY: the result is that of `audit_and_save`.
unsafe impl Dumper for PackageDumper {
    fn dump(&self, runtime: &dyn Runtime, request: &DumpRequest<'_>) -> Result<Sections, String> {
        let mut view = runtime.start_dump(request, TrainingRun::default())?;
        let mut boot_classes = Vec::new();
        runtime.for_each_class(&mut |class| boot_classes.push(class));

        let (mut pending, mut chosen) = (vec![self.root.to_owned()], Vec::new());
        while let Some(name) = pending.pop() {
            if package_of(&name) == package_of(self.root)
                && let Some(class) = view.load_class(&name)?
                && !chosen.contains(&class)
            {
                chosen.push(class);
                pending.extend(named_classes(class));
            }
        }
        view.clear_environment()?;
        for class in chosen {
            view.resolve_instructions(class);
        }
        cds::audit_and_save(view, &boot_classes)
    }
}

/// A process has one VM, so the dump takes another process. It must have no locale and no terminal.
fn dump_in_child(jdk: &Installation, archive: &Path) -> Result<(), Box<dyn Error>> {
    let output =
        Command::new(std::env::current_exe()?).arg(archive).env_clear().env("JAVA_HOME", &jdk.home).output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

fn describe_source(thread: &mut Thread, name: &str) -> JavaResult<String> {
    let class = thread.boot_class(name)?;
    Ok(format!("{class} {}", if Arena::is_archived(class) { "is archived" } else { "is not archived" }))
}

/// `new BigDecimal("1.5").pow(3).toString()`, and where some classes have come from.
fn report(thread: &mut Thread) -> JavaResult<String> {
    let class = thread.boot_class("java/math/BigDecimal")?;
    let text = thread.new_string("1.5")?;
    let number = thread.construct(class, "(Ljava/lang/String;)V", &[text.into()])?;
    let pow = thread.method(class, "pow", "(I)Ljava/math/BigDecimal;")?;
    let cube = thread.call(pow, &[number.into(), Value::Int(3)])?;
    let to_string = thread.method(class, "toString", "()Ljava/lang/String;")?;
    let cube = thread.call(to_string, &[cube])?.object().map(|string| string.to_text(thread)).unwrap_or_default();

    // bromo's own class lists have the second and not the first.
    let chosen = describe_source(thread, "java/math/BitSieve")?;
    let left_out = describe_source(thread, "java/util/regex/Matcher")?;
    Ok(format!("{chosen}, {left_out}, and 1.5 cubed is {cube}"))
}

fn main() -> Result<(), Box<dyn Error>> {
    let environment = Environment::of_process();
    let installed = Installation::find(&environment, jdk::SUPPORTED_RELEASES)?;
    if let Some(archive) = std::env::args_os().nth(1) {
        let dumper = PackageDumper { root: "java/math/BigDecimal" };
        return Ok(sharing::dump_with(&dumper, &installed, &VmOptions::default(), archive.as_ref())?);
    }

    // An archive suits only the executable that made it, so it goes beside that.
    let archive = std::env::current_exe()?.with_extension(format!("{}.jsa", std::process::id()));
    dump_in_child(&installed, &archive)?;

    let mut names_archive = OsString::from("-XX:SharedArchiveFile=");
    names_archive.push(&archive);
    let options = VmOptions::parse(&["-Xshare:on".into(), names_archive], &environment, &mut std::io::stderr())?;
    let mut thread = assembly::start(assembly::parts(&installed, &options)?)?;
    std::fs::remove_file(archive)?;

    println!("{}", report(&mut thread).map_err(|_| jdk::launch::describe_exception(&mut thread))?);
    jdk::launch::finish(thread, Ok(true))
}

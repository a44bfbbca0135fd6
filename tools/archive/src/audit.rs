//! Comparing an archive with class files, which `classfile-parser` reads.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use bromo_cds::{ArchiveFile, Digest};
use bromo_jdk::Image;
use bromo_jdk::archive::ModuleOptions;
use bromo_jdk::archive::class_path::{self, Jar};
use bromo_jdk::flight_recorder::event_classes;
use bromo_runtime::{Archive, Section};
use classfile_parser::attribute_info::code_attribute_parser;
use classfile_parser::constant_info::ConstantInfo;

/// `None` if the parser cannot read the class.
fn digest(bytes: &[u8]) -> Option<String> {
    let (_, class) = classfile_parser::class_parser(bytes).ok()?;
    let constant = |index: u16| class.const_pool.get(usize::from(index).checked_sub(1)?);
    let text = |index| if let ConstantInfo::Utf8(text) = constant(index)? { Some(&text.bytes[..]) } else { None };
    let mut digest = Digest::default();
    for &index in [class.super_class].iter().filter(|&&index| index != 0).chain(&class.interfaces) {
        let ConstantInfo::Class(parent) = constant(index)? else { return None };
        digest.text(text(parent.name_index)?);
    }
    for index in class.fields.iter().flat_map(|field| [field.name_index, field.descriptor_index]) {
        digest.text(text(index)?);
    }
    for method in &class.methods {
        digest.text(text(method.name_index)?);
        digest.text(text(method.descriptor_index)?);
        match method.attributes.iter().find(|attribute| text(attribute.attribute_name_index) == Some(b"Code")) {
            Some(attribute) => digest.code(&code_attribute_parser(&attribute.info).ok()?.1.code),
            None => digest.code(&[]),
        }
    }
    Some(digest.finish())
}

fn release_of(jdk: &Path) -> Option<u32> {
    let text = std::fs::read_to_string(jdk.join("release")).ok()?;
    let version = text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

pub fn run(
    archive: &ArchiveFile,
    jdk: &Path,
    class_path: &OsStr,
    module_path: &OsStr,
    out: &mut dyn Write,
) -> Result<bool> {
    let modules = jdk.join("lib/modules");
    let image = Image::open(&modules).with_context(|| format!("cannot read {}", modules.display()))?;
    let release = release_of(jdk).with_context(|| format!("cannot tell the release of {}", jdk.display()))?;
    let entries = class_path::decode(archive.section(Section::ClassPath));
    let paths =
        class_path::locate(&entries, class_path).map_err(|difference| anyhow!("the archive is stale: {difference}"))?;
    let mut jars = paths.into_iter().map(|path| Jar::open(path, None)).collect::<Result<Vec<_>, _>>()?;
    let module_jars = ModuleOptions { path: Some(module_path.into()), ..ModuleOptions::default() }.jars();
    let mut module_jars = module_jars.into_iter().map(|path| Jar::open(path, None)).collect::<Result<Vec<_>, _>>()?;

    let (mut same, mut different, mut unread) = (0, 0, 0);
    for (name, class) in crate::classes(archive) {
        let file = format!("{name}.class");
        let bytes = match class.source.split_once(':') {
            Some(("jrt", module)) => image.read(module.trim_start_matches('/'), &file)?,
            Some(("jar", index)) => {
                jars.get_mut(index.parse::<usize>()?).and_then(|jar| jar.read_class(&file, release))
            }
            Some(("module", index)) => {
                module_jars.get_mut(index.parse::<usize>()?).and_then(|jar| jar.read_class(&file, release))
            }
            _ => continue,
        };
        // The VM adds members to the events of Flight Recorder.
        let matches_as_event = || {
            let mut forms = bytes.iter().flat_map(|bytes| event_classes::extended_forms(bytes, release));
            forms.any(|form| digest(&form).as_ref() == Some(&class.digest))
        };
        match bytes.as_deref().map(digest) {
            Some(Some(digest)) if digest == class.digest || matches_as_event() => same += 1,
            Some(None) => {
                unread += 1;
                writeln!(out, "{name}: classfile-parser cannot read it")?;
            }
            found => {
                different += 1;
                writeln!(
                    out,
                    "{name}: {} {}",
                    if found.is_some() { "differs from that in" } else { "is not in" },
                    class.source
                )?;
            }
        }
    }
    writeln!(out, "{same} classes match, {different} differ, and {unread} could not be read")?;
    Ok(different == 0)
}

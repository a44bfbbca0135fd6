//! Lists of what to put in an archive, in HotSpot's format with more directives. A training run's record is one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bromo_layout::Bytes;
use bromo_runtime::{MethodName, MethodProfile};

use crate::profile_line;

/// A large application's has tens of megabytes, most of them the classes of custom loaders.
const MAX_SIZE: Bytes = Bytes::mib(512);

/// The text of a list in a file or a pipe. It fails if that is not UTF-8, or is unreasonably long.
pub fn read(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?.take(MAX_SIZE.0 as u64 + 1);
    let text = io::read_to_string(&mut file)?;
    if file.limit() == 0 { Err(io::Error::other("it is larger than 512 MiB")) } else { Ok(text) }
}

/// The list that is used on a release of the JDK unless another is named.
pub fn default_for(release: u32) -> &'static str {
    match release {
        ..21 => include_str!("../lists/17.classlist"),
        21..25 => include_str!("../lists/21.classlist"),
        25.. => include_str!("../lists/25.classlist"),
    }
}

/// It is sorted and has each entry once, so the order of its lines does not matter.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ClassList {
    /// Internal names.
    pub classes: BTreeSet<String>,
    /// Classes that the program has itself defined in a built-in loader. No class of such a name may be archived.
    pub defined: BTreeSet<String>,
    /// Lambdas to link: the class that has them, and the name and descriptor of their call sites.
    pub lambdas: BTreeSet<[String; 3]>,
    /// The same for calls of signature-polymorphic methods.
    pub invokers: BTreeSet<[String; 3]>,
    /// Class files, each with the number of the custom loader that defined it.
    pub custom_classes: BTreeSet<(u32, Vec<u8>)>,
    /// Of several for one method, the one that has seen most calls.
    pub profiles: BTreeMap<MethodName, MethodProfile>,
}

impl ClassList {
    /// What follows a name, HotSpot's other directives, and malformed ones are passed over.
    pub fn parse(text: &str) -> Self {
        let mut list = Self::default();
        for line in text.trim_start_matches('\u{feff}').lines() {
            list.add(line.split_whitespace().take_while(|word| !word.starts_with('#')));
        }
        list
    }

    fn add<'a>(&mut self, mut words: impl Iterator<Item = &'a str>) -> Option<()> {
        let site = |words: &mut dyn Iterator<Item = &str>| {
            Some([words.next()?.into(), words.next()?.into(), words.next()?.into()])
        };
        match words.next()? {
            "@lambda-proxy" => _ = self.lambdas.insert(site(&mut words)?),
            "@invoker" => _ = self.invokers.insert(site(&mut words)?),
            "@defined" => _ = self.defined.insert(words.next()?.into()),
            "@custom" => {
                let loader = words.next()?.parse().ok()?;
                self.custom_classes.insert((loader, base64_simd::STANDARD.decode_to_vec(words.next()?).ok()?));
            }
            "@profile" => {
                let (method, profile) = profile_line::parse(words)?;
                let kept = self.profiles.entry(method).or_default();
                *kept = profile.max(std::mem::take(kept));
            }
            name if !name.starts_with('@') => _ = self.classes.insert(name.replace('.', "/")),
            _ => {}
        }
        Some(())
    }
}

/// An older record brought up to date by a later run's, which has only what it did not find in its archive.
/// That run has listed all of its custom classes, so the older ones go.
pub fn merge(older: &str, newer: &str) -> String {
    let kept = older.lines().filter(|line| !line.starts_with("@custom"));
    let (profiles, others): (Vec<_>, Vec<_>) = kept.chain(newer.lines()).partition(|line| line.starts_with("@profile"));
    let profiles = ClassList::parse(&profiles.join("\n")).profiles;
    let profiles = profiles.iter().map(|(method, profile)| profile_line::format(method, profile));
    BTreeSet::from_iter(others).into_iter().map(String::from).chain(profiles).map(|line| line + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_reads_the_same_however_it_was_saved() {
        let clean = ClassList::parse("java/lang/Object\njava/util/Map\n@lambda-proxy a/B run ()La/C;\n");
        let edited = "\u{feff}# note\r\n\r\n  java.util.Map # why\r\n@lambda-proxy a/B run ()La/C; ()V REF_invokeStatic\r\n\
                      @cp a/B 1 2\r\njava/lang/Object id: 0\r\njava/util/Map";
        assert_eq!(ClassList::parse(edited), clean);
        assert_eq!((clean.classes.len(), clean.lambdas.len()), (2, 1));
    }

    #[test]
    fn a_merge_keeps_the_longer_profile_and_the_newer_custom_classes() {
        let older = "a/A\n@custom 3 AAEC\n@profile a/A f ()V 00000001 call 9000\n@profile a/A g ()V 00000002 150\n";
        let newer = "a/B\n@custom 4 AwQF\n@profile a/A f ()V 00000001 200\n@profile a/A g ()V 00000002 700\n";
        let merged =
            "@custom 4 AwQF\na/A\na/B\n@profile a/A f ()V 00000001 call 9000\n@profile a/A g ()V 00000002 700\n";
        assert_eq!(merge(older, newer), merged);
        assert_eq!(ClassList::parse(merged).custom_classes, [(4, vec![3, 4, 5])].into());
    }
}

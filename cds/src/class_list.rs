//! Lists of what to put in an archive, in HotSpot's format.

use std::collections::BTreeSet;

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
    /// Lambdas to link: the class that has them, and the name and descriptor of their call sites.
    pub lambdas: BTreeSet<[String; 3]>,
}

impl ClassList {
    /// What follows a name, and any directive but `@lambda-proxy`, is for HotSpot and is passed over.
    pub fn parse(text: &str) -> Self {
        let mut list = Self::default();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let words: Vec<_> = line.split_whitespace().take_while(|word| !word.starts_with('#')).take(4).collect();
            match words[..] {
                ["@lambda-proxy", class, name, descriptor] => {
                    _ = list.lambdas.insert([class, name, descriptor].map(String::from))
                }
                [name, ..] if !name.starts_with('@') => _ = list.classes.insert(name.replace('.', "/")),
                _ => {}
            }
        }
        list
    }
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
}

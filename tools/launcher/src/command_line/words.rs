//! The words of a command line, from all the places that can supply them.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use crate::environment::pick_up;
use crate::error::Result;
use crate::text::strip_prefix;
use crate::{Environment, argfile};

pub(super) struct Word {
    pub text: OsString,
    /// Whether it comes from `JDK_JAVA_OPTIONS`, which may not decide what runs.
    pub from_environment: bool,
    /// An argument file cannot name another.
    from_file: bool,
}

/// Expands each `@file` only when it is reached, since after the main class such a word belongs to the program.
pub(super) struct Words {
    pending: VecDeque<Word>,
    pub expand_files: bool,
}

impl Words {
    pub fn new(
        arguments: impl IntoIterator<Item = OsString>,
        environment: &Environment,
        notices: &mut dyn Write,
    ) -> Result<Self> {
        let leading = pick_up("JDK_JAVA_OPTIONS", environment.jdk_java_options.as_ref(), "NOTE: ", notices)?;
        let word = |from_environment| move |text| Word { text, from_environment, from_file: false };
        let pending = leading.into_iter().map(word(true)).chain(arguments.into_iter().map(word(false))).collect();
        Ok(Self { pending, expand_files: true })
    }

    pub fn next(&mut self) -> Result<Option<Word>> {
        while let Some(word) = self.pending.pop_front() {
            let expands = self.expand_files && !word.from_file;
            let Some(name) = strip_prefix(&word.text, "@").filter(|name| expands && !name.is_empty()) else {
                return Ok(Some(word));
            };
            if strip_prefix(name, "@").is_some() {
                return Ok(Some(Word { text: name.to_owned(), ..word }));
            }
            for text in argfile::read(Path::new(name))?.into_iter().rev() {
                self.pending.push_front(Word { text, from_environment: word.from_environment, from_file: true });
            }
        }
        Ok(None)
    }

    /// The remaining words, as they are.
    pub fn rest(&mut self) -> impl Iterator<Item = OsString> {
        self.pending.drain(..).map(|word| word.text)
    }
}

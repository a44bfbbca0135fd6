//! The environment variables, and the program's place, that steer a start.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use crate::error::{Result, error};

/// A copy of the variables, each in the field of its name, so that parsing does not depend on the process.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// The file of the running program, free of symbolic links.
    pub executable: Option<PathBuf>,
    pub java_home: Option<OsString>,
    pub path: Option<OsString>,
    pub classpath: Option<OsString>,
    /// Launcher options, which go before those of the command line.
    pub jdk_java_options: Option<OsString>,
    /// VM options, which go before all others.
    pub java_tool_options: Option<OsString>,
    /// `_JAVA_OPTIONS`: VM options, which go after all others.
    pub java_options: Option<OsString>,
}

impl Environment {
    pub fn of_process() -> Self {
        use std::env::var_os;
        Self {
            executable: std::env::current_exe().ok(),
            java_home: var_os("JAVA_HOME"),
            path: var_os("PATH"),
            classpath: var_os("CLASSPATH"),
            jdk_java_options: var_os("JDK_JAVA_OPTIONS"),
            java_tool_options: var_os("JAVA_TOOL_OPTIONS"),
            java_options: var_os("_JAVA_OPTIONS"),
        }
    }
}

/// Announces the variable `name` after `lead`, and splits it at white space. Quotes group; nothing escapes.
pub(crate) fn pick_up(
    name: &str,
    value: Option<&OsString>,
    lead: &str,
    notices: &mut dyn Write,
) -> Result<Vec<OsString>> {
    let Some(value) = value else { return Ok(Vec::new()) };
    // A closed standard error must not keep the program from running.
    let _ = writeln!(notices, "{lead}Picked up {name}: {}", value.display());

    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    for &byte in value.as_bytes() {
        match (quote, byte) {
            (Some(open), _) if byte == open => quote = None,
            (None, b'"' | b'\'') => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            (None, _) if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    if quote.is_some() {
        return Err(error!("Unmatched quote in environment variable {name}"));
    }
    Ok(words.into_iter().chain(word).map(OsString::from_vec).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_backslashes_stay() {
        let mut notices = Vec::new();
        let value = " -Da=\"x 'y'\"z\t-Db=c:\\d\n".into();
        assert_eq!(pick_up("X", Some(&value), "", &mut notices).unwrap(), ["-Da=x 'y'z", "-Db=c:\\d"]);
        assert!(notices.starts_with(b"Picked up X:  -Da="));
    }

    #[test]
    fn an_open_quote_names_the_variable() {
        let error = pick_up("X", Some(&"'a".into()), "", &mut Vec::new()).unwrap_err();
        assert_eq!(error.0, "Unmatched quote in environment variable X");
    }
}

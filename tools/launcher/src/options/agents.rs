//! The options that load agents.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bromo_jdk::Agent;

/// `None` if the option is none of `-javaagent`, `-agentlib`, `-agentpath` and `-Xrun`.
pub(super) fn parse(option: &OsStr) -> Option<Agent> {
    let (option, own) = (option.as_bytes(), |text| OsStr::from_bytes(text).to_owned());
    if let Some(jar) = option.strip_prefix(b"-javaagent:") {
        return Some(Agent { library: Agent::FOR_JAVA.into(), is_path: false, options: Some(own(jar)) });
    }
    let forms: [(&[u8], _, _); 3] =
        [(b"-agentlib:", b'=', false), (b"-agentpath:", b'=', true), (b"-Xrun", b':', false)];
    forms.into_iter().find_map(|(prefix, separator, is_path)| {
        let mut parts = option.strip_prefix(prefix)?.splitn(2, |&byte| byte == separator);
        Some(Agent { library: own(parts.next()?), is_path, options: parts.next().map(own) })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_a_library_and_its_options() {
        let agent = |library: &str, is_path, options: Option<&str>| {
            Some(Agent { library: library.into(), is_path, options: options.map(Into::into) })
        };
        assert_eq!(parse("-javaagent:a.jar=b=c".as_ref()), agent("instrument", false, Some("a.jar=b=c")));
        assert_eq!(parse("-agentlib:jdwp=server=y".as_ref()), agent("jdwp", false, Some("server=y")));
        assert_eq!(parse("-Xrunjdwp:address=a:1".as_ref()), agent("jdwp", false, Some("address=a:1")));
        assert_eq!(parse("-agentpath:/a b/libc.so".as_ref()), agent("/a b/libc.so", true, None));
        assert_eq!(parse("-agent".as_ref()), None);
    }
}

//! Has the compiler check `rejected.rs`, and compares its errors with those that the file marks.

use std::collections::BTreeSet;
use std::process::Command;

const SOURCE: &str = include_str!("rejected.rs");

/// The line and the code of each error.
type Errors = BTreeSet<(usize, String)>;

fn marked() -> Errors {
    let mut errors = Errors::new();
    for (number, line) in (1..).zip(SOURCE.lines()) {
        if let Some((_, codes)) = line.split_once("//~ ") {
            errors.extend(codes.split(' ').map(|code| (number, code.to_owned())));
        }
    }
    errors
}

fn reported(messages: &str) -> Errors {
    let parse = |line: &str| {
        let (number, rest) = line.split_once("rejected.rs:")?.1.split_once(':')?;
        let kind = rest.split_once(": error")?.1;
        let code = kind.strip_prefix('[').and_then(|kind| kind.split_once(']')).map_or("error", |(code, _)| code);
        Some((number.parse().ok()?, code.to_owned()))
    };
    messages.lines().filter_map(parse).collect()
}

#[test]
fn each_misuse_is_rejected_for_its_own_reason() {
    let mut check = Command::new(env!("CARGO"));
    // With the whole workspace, the dependencies have the features with which `make lint` has checked them.
    check.args(["check", "--workspace", "--test=rejected", "--features=bromo/compile-fail", "--message-format=short"]);
    let messages = String::from_utf8(check.output().unwrap().stderr).unwrap();
    assert_eq!(reported(&messages), marked(), "{messages}");
}

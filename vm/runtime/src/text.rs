//! Names from the program, in output that is read by the line.

use std::fmt::{self, Display, Write};

/// Escapes control characters, which the names of classes and methods may hold.
pub fn one_line(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        text.to_string().chars().try_for_each(|character| match character.is_control() {
            true => write!(f, "{}", character.escape_default()),
            false => f.write_char(character),
        })
    })
}

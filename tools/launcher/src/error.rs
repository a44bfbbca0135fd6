//! Why the VM cannot start.

use std::fmt;

/// A short message for the user that names the cause. Print it after `Error: `, and exit with code 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchError(pub String);

pub(crate) type Result<T> = std::result::Result<T, LaunchError>;

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LaunchError {}

/// Makes a [`LaunchError`] as `format!` makes a string.
macro_rules! error {
    ($($message:tt)*) => { $crate::LaunchError(format!($($message)*)) };
}
pub(crate) use error;

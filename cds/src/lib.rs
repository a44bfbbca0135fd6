//! Class-data sharing: class lists, and the files that hold archives. `docs/archives.md` describes them.

pub mod cache;
pub mod class_list;
mod file;
pub mod profile_line;
mod receipt;
mod replacement;

pub use file::{ArchiveFile, Identity, Rejection, write};

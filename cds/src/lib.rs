//! Class-data sharing: the dumper, its class lists and its audit, and the files and the cache that hold archives.
//! `docs/archive-internals.md` describes them.

mod inventory;
mod ownership;
pub mod profile_line;
mod replacement;

mod audit;
pub mod class_list;
mod stamp;

pub mod cache;
mod dumper;
mod file;

pub use audit::audit_and_save;
pub use dumper::ListDumper;
pub use file::{ArchiveFile, Identity, Rejection, write};
pub use inventory::Digest;

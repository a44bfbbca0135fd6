//! Class files: reading, bytecode and verification.

#![forbid(unsafe_code)]

mod access_flags;
mod annotations;
mod basic_type;
mod bit_set;
pub mod bytecode;
mod class_file;
mod constant_pool;
pub mod descriptor;
mod error;
pub mod flow;
pub mod mutf8;
pub mod null_message;
mod parse;
mod reader;
pub mod subroutines;
mod table;
pub mod verify;

pub use access_flags::AccessFlags;
pub use annotations::{AnnotationAttribute, annotation_types, annotations_with_text};
pub use basic_type::BasicType;
pub use bit_set::BitSet;
pub use class_file::*;
pub use constant_pool::{Constant, ConstantPool, MemberRef, ReferenceKind, tag};
pub use error::{Error, ErrorKind};
pub use parse::ParseOptions;
pub use table::{Entry, Table, Tables};

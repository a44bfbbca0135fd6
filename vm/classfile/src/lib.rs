//! Class files: reading, bytecode and verification.

#![forbid(unsafe_code)]

mod access_flags;
mod basic_type;
mod error;
pub mod mutf8;
mod table;

pub mod bytecode;
pub mod descriptor;
pub mod extension;
mod reader;

mod annotations;
mod constant_pool;

mod class_file;

pub mod flow;
mod parse;

pub mod null_message;
pub mod subroutines;
pub mod verify;

pub use access_flags::AccessFlags;
pub use annotations::{AnnotationAttribute, annotation_types, annotations_with_text};
pub use basic_type::BasicType;
pub use class_file::{
    Annotations, BootstrapMethod, ClassFile, Code, EnclosingMethod, ExceptionHandler, Field, Handler, InnerClass,
    LineNumber, LocalVariable, Method, MethodParameter, RecordComponent, Version,
};
pub use constant_pool::{Constant, ConstantPool, MemberRef, ReferenceKind, tag};
pub use error::{Error, ErrorKind};
pub use parse::ParseOptions;
pub use table::{Entry, Table, Tables};

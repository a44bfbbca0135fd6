//! The VM's side of `java.lang.invoke`.

pub(crate) mod linking;
pub(crate) mod member_name;

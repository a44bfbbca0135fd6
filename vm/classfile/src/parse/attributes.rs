//! Attributes in general (JVMS 4.7), and those that classes, members and record components share.

use super::{Parser, Result, text};
use crate::reader::Reader;
use crate::table::{Entry, Table};
use crate::{AccessFlags, Annotations, Version};

/// What an attribute belongs to. It decides how messages are worded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Class,
    Field,
    Method,
    Code,
    RecordComponent,
}

#[derive(Clone, Copy)]
pub(super) struct Attribute<'a> {
    pub owner: Owner,
    pub name: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Attribute<'a> {
    /// The body, if it is exactly one `T`.
    pub fn single<T: Entry>(&self) -> Option<T> {
        (self.body.len() == T::SIZE).then(|| T::read(self.body))
    }

    /// The body, if it is exactly a count and that many entries.
    #[inline]
    pub fn table<T: Entry>(&self) -> Option<Table<'a, T>> {
        let mut reader = Reader(self.body);
        reader.table().ok().filter(|_| reader.is_empty())
    }
}

/// The attributes that may appear only once in their owner.
#[derive(Clone, Copy)]
pub(super) enum Unique {
    AnnotationDefault,
    BootstrapMethods,
    Code,
    EnclosingMethod,
    Exceptions,
    InnerClasses,
    InvisibleAnnotations,
    InvisibleParameterAnnotations,
    InvisibleTypeAnnotations,
    MethodParameters,
    NestHost,
    NestMembers,
    PermittedSubclasses,
    Record,
    Signature,
    SourceDebugExtension,
    SourceFile,
    StackMapTable,
    VisibleAnnotations,
    VisibleParameterAnnotations,
    VisibleTypeAnnotations,
}

/// The set of [`Unique`] attributes that an owner has had so far.
#[derive(Default)]
pub(super) struct Seen(u32);

impl Seen {
    pub fn contains(&self, which: Unique) -> bool {
        self.0 & 1 << which as u32 != 0
    }
}

/// The attributes that every owner but `Code` may have.
#[derive(Default)]
pub(super) struct Shared<'a> {
    pub seen: Seen,
    pub signature: Option<u16>,
    pub annotations: Annotations<'a>,
    synthetic: bool,
}

impl Shared<'_> {
    pub fn amend(&self, flags: AccessFlags) -> AccessFlags {
        AccessFlags(flags.0 | if self.synthetic { AccessFlags::SYNTHETIC } else { 0 })
    }
}

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn attribute(&self, reader: &mut Reader<'a>, owner: Owner) -> Result<Attribute<'a>> {
        let (index, length) = (reader.u2()?, reader.u4()?);
        let Some(name) = self.pool.utf8(index) else {
            let problem = match owner {
                Owner::Class => "Attribute name has bad constant pool index",
                Owner::Field => "Invalid field attribute index",
                Owner::Method => "Invalid method attribute name index",
                Owner::Code => "Invalid code attribute name index",
                Owner::RecordComponent => "Invalid Record attribute name index",
            };
            return Err(self.malformed(format_args!("{problem} {index}")));
        };
        Ok(Attribute { owner, name, body: reader.bytes(length as usize)? })
    }

    /// Checks that `attribute` is the first of its name, and gives its body.
    #[inline]
    pub(super) fn unique(&self, attribute: Attribute<'a>, which: Unique, seen: &mut Seen) -> Result<&'a [u8]> {
        if seen.contains(which) {
            let place = match (attribute.owner, which) {
                (Owner::Class | Owner::Code, _) | (_, Unique::Code | Unique::Exceptions | Unique::MethodParameters) => {
                    ""
                }
                (Owner::Field, _) => " for field",
                (Owner::Method, _) => " for method",
                (Owner::RecordComponent, _) => " for Record component",
            };
            return Err(self.malformed(format_args!("Multiple {} attributes{place}", text(attribute.name))));
        }
        seen.0 |= 1 << which as u32;
        Ok(attribute.body)
    }

    /// Records `attribute` if it is one of the shared ones. An unknown attribute is ignored.
    pub(super) fn shared_attribute(&self, attribute: Attribute<'a>, shared: &mut Shared<'a>) -> Result {
        let mut unique = |which| self.unique(attribute, which, &mut shared.seen);
        match attribute.name {
            b"Synthetic" | b"Deprecated" => {
                let owner = match attribute.owner {
                    Owner::Class => "classfile",
                    Owner::Field => "field",
                    Owner::Method => "method",
                    Owner::Code | Owner::RecordComponent => return Ok(()),
                };
                let length = attribute.body.len();
                require!(self, length == 0, "Invalid {} {owner} attribute length {length}", text(attribute.name));
                shared.synthetic |= attribute.name == b"Synthetic";
            }
            _ if self.major < Version::JAVA_5 => {}
            b"Signature" => {
                unique(Unique::Signature)?;
                shared.signature = Some(self.signature(attribute)?);
            }
            b"RuntimeVisibleAnnotations" => shared.annotations.visible = Some(unique(Unique::VisibleAnnotations)?),
            b"RuntimeVisibleTypeAnnotations" => {
                shared.annotations.visible_type = Some(unique(Unique::VisibleTypeAnnotations)?);
            }
            b"RuntimeInvisibleAnnotations" => _ = unique(Unique::InvisibleAnnotations)?,
            b"RuntimeInvisibleTypeAnnotations" => _ = unique(Unique::InvisibleTypeAnnotations)?,
            _ => {}
        }
        Ok(())
    }

    fn signature(&self, attribute: Attribute<'a>) -> Result<u16> {
        let Some(index) = attribute.single() else {
            let length = attribute.body.len();
            let problem = match attribute.owner {
                Owner::Class => format!("Wrong Signature attribute length {length}"),
                Owner::Field => format!("Wrong size {length} for field's Signature attribute"),
                Owner::Method | Owner::Code => format!("Invalid Signature attribute length {length}"),
                Owner::RecordComponent => format!("Invalid Signature attribute length {length} in Record component"),
            };
            return Err(self.malformed(format_args!("{problem}")));
        };
        if attribute.owner == Owner::Class {
            require!(self, self.is_utf8(index), "Invalid constant pool index {index} in Signature attribute");
        }
        require!(self, self.is_utf8(index), "Invalid Signature attribute at constant pool index {index}");
        Ok(index)
    }
}

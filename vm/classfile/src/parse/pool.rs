//! The constant pool (JVMS 4.4).

use super::{Parser, Result, format_error};
use crate::constant_pool::tag;
use crate::reader::Reader;
use crate::{Constant, ReferenceKind, Version, mutf8};

impl<'a> Parser<'a, '_> {
    /// Reads and checks the pool. If it has an entry that only a module may have, returns that tag instead of checking,
    /// because the error depends on the access flags, which come later.
    pub(super) fn constant_pool(&mut self, reader: &mut Reader<'a>) -> Result<Option<u8>> {
        let count = reader.u2()?;
        require!(self, count >= 1, "Illegal constant pool size {count}");
        let mut entries = reader.vec_for(count, 3);
        let mut module_tag = None;
        entries.push(Constant::Unusable);
        while entries.len() < usize::from(count) {
            let index = entries.len();
            let tag = reader.u1()?;
            entries.push(self.constant(reader, tag, index)?);
            match tag {
                tag::LONG | tag::DOUBLE => {
                    require!(self, index + 1 < usize::from(count), "Invalid constant pool entry {index}");
                    entries.push(Constant::Unusable);
                }
                tag::MODULE | tag::PACKAGE => module_tag = module_tag.or(Some(tag)),
                _ => {}
            }
        }
        self.pool.entries = entries;

        if module_tag.is_none() {
            self.pool.entries.iter().try_for_each(|&constant| self.check_indices(constant))?;
            if !self.options.trusted {
                self.pool.entries.iter().try_for_each(|&constant| self.check_text(constant))?;
            }
        }
        Ok(module_tag)
    }

    #[inline(always)]
    fn constant(&mut self, reader: &mut Reader<'a>, tag: u8, index: usize) -> Result<Constant<'a>> {
        Ok(match tag {
            tag::UTF8 => {
                let length = reader.u2()?;
                let bytes = reader.bytes(length.into())?;
                let legal = self.options.trusted || mutf8::is_valid(bytes, self.major < Version::JAVA_1_4);
                require!(self, legal, "Illegal UTF8 string in constant pool");
                Constant::Utf8(bytes)
            }
            tag::INTEGER => Constant::Integer(i32::from_be_bytes(reader.array()?)),
            tag::FLOAT => Constant::Float(f32::from_be_bytes(reader.array()?)),
            tag::LONG => Constant::Long(i64::from_be_bytes(reader.array()?)),
            tag::DOUBLE => Constant::Double(f64::from_be_bytes(reader.array()?)),
            tag::CLASS => Constant::Class { name: reader.u2()? },
            tag::STRING => Constant::String { utf8: reader.u2()? },
            tag::FIELDREF => Constant::Fieldref { class: reader.u2()?, name_and_type: reader.u2()? },
            tag::METHODREF => Constant::Methodref { class: reader.u2()?, name_and_type: reader.u2()? },
            tag::INTERFACE_METHODREF => {
                Constant::InterfaceMethodref { class: reader.u2()?, name_and_type: reader.u2()? }
            }
            tag::NAME_AND_TYPE => Constant::NameAndType { name: reader.u2()?, descriptor: reader.u2()? },
            tag::METHOD_HANDLE => {
                self.check_tag_version(tag, Version::JAVA_7)?;
                let Some(kind) = ReferenceKind::from_u8(reader.u1()?) else {
                    return Err(self.malformed(format_args!("Bad method handle kind at constant pool index {index}")));
                };
                Constant::MethodHandle { kind, reference: reader.u2()? }
            }
            tag::METHOD_TYPE => {
                self.check_tag_version(tag, Version::JAVA_7)?;
                Constant::MethodType { descriptor: reader.u2()? }
            }
            tag::DYNAMIC => {
                self.check_tag_version(tag, Version::JAVA_11)?;
                Constant::Dynamic { bootstrap_method: self.need_bootstrap(reader.u2()?), name_and_type: reader.u2()? }
            }
            tag::INVOKE_DYNAMIC => {
                self.check_tag_version(tag, Version::JAVA_7)?;
                let bootstrap_method = self.need_bootstrap(reader.u2()?);
                Constant::InvokeDynamic { bootstrap_method, name_and_type: reader.u2()? }
            }
            tag::MODULE | tag::PACKAGE if self.major >= Version::JAVA_9 => {
                reader.u2()?;
                Constant::Unusable
            }
            _ => return Err(self.malformed(format_args!("Unknown constant tag {tag}"))),
        })
    }

    fn check_tag_version(&self, tag: u8, since: u16) -> Result {
        require!(self, self.major >= since, "Class file version does not support constant tag {tag}");
        Ok(())
    }

    fn need_bootstrap(&mut self, index: u16) -> u16 {
        self.bootstrap_methods_needed = self.bootstrap_methods_needed.max(usize::from(index) + 1);
        index
    }

    /// Checks that the entries which `constant` refers to are of the right kinds.
    #[inline]
    fn check_indices(&self, constant: Constant<'a>) -> Result {
        let check = |index: u16, valid: bool| {
            require!(self, valid, "Invalid constant pool index {index}");
            Ok(())
        };
        match constant {
            Constant::Class { name: utf8 } | Constant::String { utf8 } | Constant::MethodType { descriptor: utf8 } => {
                check(utf8, self.is_utf8(utf8))
            }
            Constant::Fieldref { class, name_and_type }
            | Constant::Methodref { class, name_and_type }
            | Constant::InterfaceMethodref { class, name_and_type } => {
                check(class, self.is_class(class))?;
                check(name_and_type, self.is_name_and_type(name_and_type))
            }
            Constant::NameAndType { name, descriptor } => {
                check(name, self.is_utf8(name))?;
                check(descriptor, self.is_utf8(descriptor))
            }
            Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                check(name_and_type, self.is_name_and_type(name_and_type))
            }
            Constant::MethodHandle { kind, reference } => {
                check(reference, (1..self.pool.entries.len()).contains(&reference.into()))?;
                self.check_handle_reference(kind, reference)
            }
            _ => Ok(()),
        }
    }

    fn check_handle_reference(&self, kind: ReferenceKind, index: u16) -> Result {
        use ReferenceKind::*;
        let tag = self.pool.get(index).tag();
        let (valid, expected) = match kind {
            GetField | GetStatic | PutField | PutStatic => (tag == tag::FIELDREF, "a field"),
            InvokeVirtual | NewInvokeSpecial => (tag == tag::METHODREF, "a method"),
            InvokeStatic | InvokeSpecial => {
                (tag == tag::METHODREF || tag == tag::INTERFACE_METHODREF && self.major >= Version::JAVA_8, "a method")
            }
            InvokeInterface => (tag == tag::INTERFACE_METHODREF, "an interface method"),
        };
        if valid {
            return Ok(());
        }
        let class = self.class_name();
        Err(format_error(format!("Invalid constant pool index {index} in class file {class} (not {expected})")))
    }

    /// Checks that the names and descriptors which `constant` refers to are legal, and suit it.
    #[inline]
    fn check_text(&self, constant: Constant<'a>) -> Result {
        match constant {
            Constant::Class { name } => self.check_class_name(self.utf8(name)),
            Constant::NameAndType { name, descriptor } => self.check_name_and_type(name, descriptor),
            Constant::MethodType { descriptor } => self.check_method_descriptor(b"", self.utf8(descriptor)).map(drop),
            Constant::Fieldref { name_and_type, .. } => self.check_descriptor_sort(name_and_type, "Field"),
            Constant::Dynamic { name_and_type, .. } => self.check_descriptor_sort(name_and_type, "CONSTANT_Dynamic"),
            Constant::InterfaceMethodref { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                self.check_descriptor_sort(name_and_type, "Method")
            }
            Constant::Methodref { name_and_type, .. } => {
                self.check_descriptor_sort(name_and_type, "Method")?;
                let (index, name) = self.name_of(name_and_type);
                let legal = !name.starts_with(b"<") || name == b"<init>";
                require!(self, legal, "Bad method name at constant pool index {index}");
                Ok(())
            }
            Constant::MethodHandle { kind, reference } => self.check_handle_name(kind, reference),
            _ => Ok(()),
        }
    }

    fn check_name_and_type(&self, name: u16, descriptor: u16) -> Result {
        if let Some(index) = [descriptor, name].into_iter().find(|&index| self.utf8(index).is_empty()) {
            let class = self.class_name();
            return Err(format_error(format!("Illegal zero length constant pool entry at {index} in class {class}")));
        }
        let (name, descriptor) = (self.utf8(name), self.utf8(descriptor));
        if descriptor.starts_with(b"(") {
            self.check_method_name(name)?;
            self.check_method_descriptor(name, descriptor).map(drop)
        } else {
            self.check_field_name(name)?;
            self.check_field_descriptor(name, descriptor)
        }
    }

    /// Checks that a `NameAndType` has a method descriptor if and only if its `user` is a method.
    #[inline]
    fn check_descriptor_sort(&self, name_and_type: u16, user: &str) -> Result {
        let (name, descriptor) = self.pool.name_and_type(name_and_type).unwrap_or_default();
        if descriptor.starts_with(b"(") == (user == "Method") {
            Ok(())
        } else {
            Err(self.illegal_descriptor(user, name, descriptor))
        }
    }

    fn check_handle_name(&self, kind: ReferenceKind, reference: u16) -> Result {
        let (Constant::Methodref { name_and_type, .. } | Constant::InterfaceMethodref { name_and_type, .. }) =
            self.pool.get(reference)
        else {
            return Ok(());
        };
        let (index, name) = self.name_of(name_and_type);
        match kind {
            ReferenceKind::NewInvokeSpecial => {
                require!(self, name == b"<init>", "Bad constructor name at constant pool index {index}");
            }
            ReferenceKind::InvokeInterface => {}
            _ => require!(self, name != b"<init>", "Bad method name at constant pool index {index}"),
        }
        Ok(())
    }

    /// The index and the text of the name in a `NameAndType`.
    fn name_of(&self, name_and_type: u16) -> (u16, &'a [u8]) {
        match self.pool.get(name_and_type) {
            Constant::NameAndType { name, .. } => (name, self.utf8(name)),
            _ => (0, b""),
        }
    }
}

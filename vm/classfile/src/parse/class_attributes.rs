//! The attributes of a class (JVMS 4.7).

use foldhash::HashMap;

use super::attributes::{Attribute, Owner, Shared, Unique};
use super::{Parser, Result, flags, format_error, text};
use crate::reader::Reader;
use crate::{BootstrapMethod, ClassFile, Constant, EnclosingMethod, InnerClass, RecordComponent, Table, Version};

impl<'a> Parser<'a, '_> {
    pub(super) fn class_attributes(&self, reader: &mut Reader<'a>, class: &mut ClassFile<'a>) -> Result {
        let mut shared = Shared::default();
        for _ in 0..reader.u2()? {
            let attribute = self.attribute(reader, Owner::Class)?;
            let mut unique = |which| self.unique(attribute, which, &mut shared.seen);
            match attribute.name {
                b"SourceFile" => {
                    unique(Unique::SourceFile)?;
                    class.source_file = Some(self.source_file(attribute)?);
                }
                b"SourceDebugExtension" => class.source_debug_extension = Some(unique(Unique::SourceDebugExtension)?),
                b"InnerClasses" => class.inner_classes = self.inner_classes(unique(Unique::InnerClasses)?)?,
                b"EnclosingMethod" if self.major >= Version::JAVA_5 => {
                    unique(Unique::EnclosingMethod)?;
                    class.enclosing_method = Some(self.enclosing_method(attribute)?);
                }
                b"BootstrapMethods" if self.major >= Version::JAVA_7 => {
                    class.bootstrap_methods = self.bootstrap_methods(unique(Unique::BootstrapMethods)?)?;
                }
                b"NestHost" if self.major >= Version::JAVA_11 => {
                    unique(Unique::NestHost)?;
                    let has_members = shared.seen.contains(Unique::NestMembers);
                    require!(self, !has_members, "Conflicting NestMembers and NestHost attributes");
                    class.nest_host = Some(self.nest_host(attribute)?);
                }
                b"NestMembers" if self.major >= Version::JAVA_11 => {
                    unique(Unique::NestMembers)?;
                    require!(self, class.nest_host.is_none(), "Conflicting NestHost and NestMembers attributes");
                    class.nest_members = self.classes(attribute, "Nest member")?;
                }
                b"Record" if self.major >= Version::JAVA_16 => {
                    class.record_components = Some(self.record(unique(Unique::Record)?)?);
                }
                b"PermittedSubclasses" if self.major >= Version::JAVA_17 => {
                    unique(Unique::PermittedSubclasses)?;
                    if class.access_flags.is_final() {
                        let name = self.class_name();
                        return Err(format_error(format!("PermittedSubclasses attribute in final class file {name}")));
                    }
                    class.permitted_subclasses = Some(self.classes(attribute, "Permitted subclass")?);
                }
                _ => self.shared_attribute(attribute, &mut shared)?,
            }
        }
        let has_bootstrap_methods = class.bootstrap_methods.len() >= self.bootstrap_methods_needed;
        require!(self, has_bootstrap_methods, "Missing BootstrapMethods attribute");
        class.access_flags = shared.amend(class.access_flags);
        class.signature = shared.signature;
        class.annotations = shared.annotations;
        Ok(())
    }

    #[cold]
    fn wrong_length(&self, attribute: Attribute<'a>) -> crate::Error {
        self.malformed(format_args!("Wrong {} attribute length", text(attribute.name)))
    }

    fn source_file(&self, attribute: Attribute<'a>) -> Result<u16> {
        let index = attribute.single().ok_or_else(|| self.wrong_length(attribute))?;
        require!(self, self.is_utf8(index), "Invalid SourceFile attribute at constant pool index {index}");
        Ok(index)
    }

    fn nest_host(&self, attribute: Attribute<'a>) -> Result<u16> {
        let index = attribute.single().ok_or_else(|| self.wrong_length(attribute))?;
        require!(self, self.is_class(index), "Nest-host class_info_index {index} has bad constant type");
        Ok(index)
    }

    fn classes(&self, attribute: Attribute<'a>, role: &str) -> Result<Table<'a, u16>> {
        let classes = attribute.table().ok_or_else(|| self.wrong_length(attribute))?;
        for index in classes.iter() {
            require!(self, self.is_class(index), "{role} class_info_index {index} has bad constant type");
        }
        Ok(classes)
    }

    fn enclosing_method(&self, attribute: Attribute<'a>) -> Result<EnclosingMethod> {
        let Some(enclosing @ EnclosingMethod { class, method }) = attribute.single() else {
            let length = attribute.body.len();
            return Err(self.malformed(format_args!("Wrong EnclosingMethod attribute length {length}")));
        };
        require!(self, class != 0, "Invalid class index in EnclosingMethod attribute");
        require!(self, self.is_class(class), "Invalid or out-of-bounds class index in EnclosingMethod attribute");
        let is_method = method == 0 || self.is_name_and_type(method);
        require!(self, is_method, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
        Ok(enclosing)
    }

    fn inner_classes(&self, body: &'a [u8]) -> Result<Table<'a, InnerClass>> {
        let mut reader = Reader(body);
        let table = reader.table()?;
        for InnerClass { inner_class: inner, outer_class: outer, inner_name: name, access_flags } in table.iter() {
            require!(self, self.is_class(inner), "inner_class_info_index {inner} has bad constant type");
            require!(self, outer == 0 || self.is_class(outer), "outer_class_info_index {outer} has bad constant type");
            require!(self, !self.is_array_class(outer), "Outer class is an array class");
            require!(self, name == 0 || self.is_utf8(name), "inner_name_index {name} has bad constant type");
            require!(self, inner != outer, "Class is both outer and inner class");
            self.class_flags(access_flags, flags::INNER_CLASS)?;
        }
        if self.major >= Version::JAVA_5 {
            require!(self, self.duplicate(table.iter()).is_none(), "Duplicate entry in InnerClasses attribute");
            require!(self, reader.is_empty(), "Wrong InnerClasses attribute length");
        }
        // Reflection would follow a circle for ever.
        Ok(if !self.options.trusted && self.is_circular(table) { Table::default() } else { table })
    }

    fn is_circular(&self, table: Table<'a, InnerClass>) -> bool {
        if table.len() < 2 {
            return false;
        }
        let name = |index| self.pool.class_name(index);
        let members = || table.iter().filter_map(|entry| name(entry.inner_class).zip(name(entry.outer_class)));
        // For each member class: its outer class, and the first walk outwards that passed through it.
        let mut outer_of: HashMap<_, _> = members().rev().map(|(inner, outer)| (inner, (outer, None))).collect();
        members().enumerate().any(|(walk, (mut class, _))| {
            while let Some((outer, first_walk)) = outer_of.get_mut(class) {
                if let Some(first_walk) = *first_walk {
                    return first_walk == walk;
                }
                *first_walk = Some(walk);
                class = outer;
            }
            false
        })
    }

    fn bootstrap_methods(&self, body: &'a [u8]) -> Result<Vec<BootstrapMethod<'a>>> {
        let mut reader = Reader(body);
        let Ok(count) = reader.u2() else {
            return Err(self.malformed(format_args!("Invalid BootstrapMethods attribute length {}", body.len())));
        };
        require!(self, usize::from(count) >= self.bootstrap_methods_needed, "Short length on BootstrapMethods");
        let mut methods = reader.vec_for(count, 4);
        for _ in 0..count {
            let (Ok(method_handle), Ok(arguments)) = (reader.u2(), reader.table()) else {
                let problem = "Invalid BootstrapMethods num_bootstrap_methods or num_bootstrap_arguments value";
                return Err(self.malformed(format_args!("{problem}")));
            };
            let is_handle = matches!(self.pool.get(method_handle), Constant::MethodHandle { .. });
            require!(self, is_handle, "bootstrap_method_index {method_handle} has bad constant type");
            for index in arguments.iter() {
                require!(
                    self,
                    self.pool.loadable_type(index).is_some(),
                    "argument_index {index} has bad constant type"
                );
            }
            methods.push(BootstrapMethod { method_handle, arguments });
        }
        require!(self, reader.is_empty(), "Bad length on BootstrapMethods");
        Ok(methods)
    }

    fn record(&self, body: &'a [u8]) -> Result<Vec<RecordComponent<'a>>> {
        let mut reader = Reader(body);
        let components = (0..reader.u2()?).map(|_| self.record_component(&mut reader)).collect::<Result<_>>()?;
        require!(self, reader.is_empty(), "Record attribute has wrong length");
        Ok(components)
    }

    fn record_component(&self, reader: &mut Reader<'a>) -> Result<RecordComponent<'a>> {
        let (name, descriptor, attributes) = (reader.u2()?, reader.u2()?, reader.u2()?);
        require!(self, self.is_utf8(name), "Invalid constant pool index {name} for name in Record attribute");
        self.check_field_name(self.utf8(name))?;
        let is_utf8 = self.is_utf8(descriptor);
        require!(self, is_utf8, "Invalid constant pool index {descriptor} for descriptor in Record attribute");
        self.check_field_descriptor(self.utf8(name), self.utf8(descriptor))?;

        let mut shared = Shared::default();
        for _ in 0..attributes {
            self.shared_attribute(self.attribute(reader, Owner::RecordComponent)?, &mut shared)?;
        }
        Ok(RecordComponent { name, descriptor, signature: shared.signature, annotations: shared.annotations })
    }
}

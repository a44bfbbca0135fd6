//! Fields (JVMS 4.5) and methods (JVMS 4.6).

use super::attributes::{Attribute, Owner, Shared, Unique};
use super::{Parser, Result, format_error, text};
use crate::reader::Reader;
use crate::table::{Entry, Table};
use crate::{Constant, Field, Method, MethodParameter, Version};

const MAX_PARAMETER_SLOTS: usize = 255;

/// The size of a member without attributes.
const MEMBER_SIZE: usize = 8;

impl<'a> Parser<'a, '_> {
    pub(super) fn fields(&self, reader: &mut Reader<'a>, in_interface: bool) -> Result<Vec<Field<'a>>> {
        let count = reader.u2()?;
        let mut fields = reader.vec_for(count, MEMBER_SIZE);
        for _ in 0..count {
            fields.push(self.field(reader, in_interface)?);
        }
        self.check_distinct("field", fields.iter().map(|field| (field.name, field.descriptor)))?;
        Ok(fields)
    }

    pub(super) fn methods(&self, reader: &mut Reader<'a>, in_interface: bool) -> Result<Vec<Method<'a>>> {
        let count = reader.u2()?;
        let mut methods = reader.vec_for(count, MEMBER_SIZE);
        for _ in 0..count {
            methods.push(self.method(reader, in_interface)?);
        }
        self.check_distinct("method", methods.iter().map(|method| (method.name, method.descriptor)))?;
        Ok(methods)
    }

    fn check_distinct(&self, sort: &str, members: impl Iterator<Item = (u16, u16)> + Clone) -> Result {
        let members = members.map(|(name, descriptor)| (self.utf8(name), self.utf8(descriptor)));
        let Some((name, descriptor)) = self.duplicate(members) else { return Ok(()) };
        let (name, descriptor) = (text(name), text(descriptor));
        Err(self.malformed(format_args!("Duplicate {sort} name \"{name}\" with signature \"{descriptor}\"")))
    }

    fn field(&self, reader: &mut Reader<'a>, in_interface: bool) -> Result<Field<'a>> {
        let (flags, name, descriptor, attributes) = (reader.u2()?, reader.u2()?, reader.u2()?, reader.u2()?);
        let flags = self.field_flags(flags, in_interface)?;
        require!(self, self.is_utf8(name), "Invalid constant pool index {name} for field name");
        self.check_field_name(self.utf8(name))?;
        require!(self, self.is_utf8(descriptor), "Invalid constant pool index {descriptor} for field signature");
        self.check_field_descriptor(self.utf8(name), self.utf8(descriptor))?;

        let mut constant_value = None;
        let mut shared = Shared::default();
        for _ in 0..attributes {
            let attribute = self.attribute(reader, Owner::Field)?;
            if attribute.name == b"ConstantValue" && flags.is_static() {
                require!(self, constant_value.is_none(), "Duplicate ConstantValue attribute");
                constant_value = Some(self.constant_value(attribute, self.utf8(descriptor))?);
            } else {
                self.shared_attribute(attribute, &mut shared)?;
            }
        }
        let Shared { signature, annotations, .. } = shared;
        Ok(Field { access_flags: shared.amend(flags), name, descriptor, constant_value, signature, annotations })
    }

    fn constant_value(&self, attribute: Attribute<'a>, descriptor: &[u8]) -> Result<u16> {
        let Some(index) = attribute.single::<u16>() else {
            let length = attribute.body.len();
            return Err(self.malformed(format_args!("Invalid ConstantValue field attribute length {length}")));
        };
        let in_range = (1..self.pool.entries.len()).contains(&index.into());
        require!(self, in_range, "Bad initial value index {index} in ConstantValue attribute");
        let problem = match (descriptor, self.pool.get(index)) {
            (b"B" | b"C" | b"I" | b"S" | b"Z", Constant::Integer(_))
            | (b"J", Constant::Long(_))
            | (b"F", Constant::Float(_))
            | (b"D", Constant::Double(_))
            | (b"Ljava/lang/String;", Constant::String { .. }) => return Ok(index),
            ([b'L', ..], _) => "Bad string initial value",
            ([b'[', ..], _) => &format!("Unable to set initial value {index}"),
            _ => "Inconsistent constant value type",
        };
        Err(self.malformed(format_args!("{problem}")))
    }

    #[inline]
    fn method(&self, reader: &mut Reader<'a>, in_interface: bool) -> Result<Method<'a>> {
        let (flags, name, descriptor, attributes) = (reader.u2()?, reader.u2()?, reader.u2()?, reader.u2()?);
        require!(self, self.is_utf8(name), "Illegal constant pool index {name} for method name");
        self.check_method_name(self.utf8(name))?;
        require!(self, self.is_utf8(descriptor), "Illegal constant pool index {descriptor} for method signature");
        let flags = self.method_flags(flags, self.utf8(name), in_interface)?;
        if in_interface && self.utf8(name) == b"<init>" {
            let class = self.class_name();
            return Err(format_error(format!("Interface cannot have a method named <init>, class file {class}")));
        }
        let slots = self.check_method_descriptor(self.utf8(name), self.utf8(descriptor))? + !flags.is_static() as usize;
        require!(self, slots <= MAX_PARAMETER_SLOTS, "Too many arguments in method signature");

        let needs_code = !flags.is_native() && !flags.is_abstract();
        let has_annotations = self.major >= Version::JAVA_5;
        let mut method = Method { name, descriptor, ..Method::default() };
        let mut shared = Shared::default();
        for _ in 0..attributes {
            let attribute = self.attribute(reader, Owner::Method)?;
            let mut unique = |which| self.unique(attribute, which, &mut shared.seen);
            match attribute.name {
                b"Code" => {
                    require!(self, needs_code, "Code attribute in native or abstract methods");
                    method.code = Some(self.code(unique(Unique::Code)?, slots)?);
                }
                b"Exceptions" => {
                    unique(Unique::Exceptions)?;
                    method.exceptions = self.exceptions(attribute)?;
                }
                b"MethodParameters" => method.parameters = Some(method_parameters(unique(Unique::MethodParameters)?)?),
                b"AnnotationDefault" if has_annotations => {
                    method.annotation_default = Some(unique(Unique::AnnotationDefault)?);
                }
                b"RuntimeVisibleParameterAnnotations" if has_annotations => {
                    method.parameter_annotations = Some(unique(Unique::VisibleParameterAnnotations)?);
                }
                b"RuntimeInvisibleParameterAnnotations" if has_annotations => {
                    unique(Unique::InvisibleParameterAnnotations)?;
                }
                _ => self.shared_attribute(attribute, &mut shared)?,
            }
        }
        let has_code = method.code.is_some();
        require!(self, has_code == needs_code, "Absent Code attribute in method that is not native or abstract");
        method.access_flags = shared.amend(flags);
        method.signature = shared.signature;
        method.annotations = shared.annotations;
        Ok(method)
    }

    fn exceptions(&self, attribute: Attribute<'a>) -> Result<Table<'a, u16>> {
        let Some(exceptions) = attribute.table() else {
            return Err(self.malformed(format_args!("Exceptions attribute has wrong length")));
        };
        for index in exceptions.iter() {
            require!(self, self.is_class(index), "Exception name has bad type at constant pool {index}");
        }
        Ok(exceptions)
    }
}

fn method_parameters(body: &[u8]) -> Result<Table<'_, MethodParameter>> {
    match body {
        [count, entries @ ..] if entries.len() == usize::from(*count) * MethodParameter::SIZE => {
            Ok(Table::new(entries))
        }
        _ => {
            Err(format_error(format!("Invalid MethodParameters method attribute length {} in class file", body.len())))
        }
    }
}

//! The `Code` attribute (JVMS 4.7.3) and the attributes inside it.

use foldhash::HashSet;

use super::attributes::{Attribute, Owner, Seen, Unique};
use super::{Parser, Result, text};
use crate::reader::Reader;
use crate::{Code, LineNumber, LocalVariable, Table, Version, descriptor};

const MAX_CODE_LENGTH: u32 = 65535;

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn code(&self, body: &'a [u8], parameter_slots: usize) -> Result<Code<'a>> {
        let reader = &mut Reader(body);
        let (max_stack, max_locals, length) = (reader.u2()?, reader.u2()?, reader.u4()?);
        require!(self, parameter_slots <= max_locals.into(), "Arguments can't fit into locals");
        require!(self, (1..=MAX_CODE_LENGTH).contains(&length), "Invalid method Code length {length}");
        let (bytecode, exception_table) = (reader.bytes(length as usize)?, reader.table()?);
        let mut code = Code { max_stack, max_locals, bytecode, exception_table, ..Code::default() };

        for entry in code.handlers() {
            require!(self, entry.start < entry.end && entry.end <= length, "Illegal exception table range");
            require!(self, entry.handler < length, "Illegal exception table handler");
            let catches_class = entry.catch_type == 0 || self.is_class(entry.catch_type);
            require!(self, catches_class, "Catch type in exception table has bad constant type");
        }

        let mut seen = Seen::default();
        for _ in 0..reader.u2()? {
            let attribute = self.attribute(reader, Owner::Code)?;
            match attribute.name {
                b"LineNumberTable" => code.line_numbers.push(self.line_numbers(attribute, length)?),
                b"LocalVariableTable" => code.local_variables.push(self.local_variables(attribute, &code)?),
                b"LocalVariableTypeTable" if self.major >= Version::JAVA_5 => {
                    code.local_variable_types.push(self.local_variables(attribute, &code)?);
                }
                b"StackMapTable" if self.major >= Version::JAVA_6 => {
                    code.stack_map_table = Some(self.unique(attribute, Unique::StackMapTable, &mut seen)?);
                }
                _ => {}
            }
        }
        require!(self, reader.is_empty(), "Code segment has wrong length");
        if !code.local_variables.is_empty() && self.major >= Version::JAVA_5 && !self.options.trusted {
            self.check_variables_are_distinct(&code)?;
        }
        Ok(code)
    }

    #[inline]
    fn line_numbers(&self, attribute: Attribute<'a>, code_length: u32) -> Result<Table<'a, LineNumber>> {
        let Some(table) = attribute.table::<LineNumber>() else {
            return Err(self.malformed(format_args!("LineNumberTable attribute has wrong length")));
        };
        let in_code = table.iter().all(|line| u32::from(line.start_pc) < code_length);
        require!(self, in_code, "Invalid pc in LineNumberTable");
        Ok(table)
    }

    fn local_variables(&self, attribute: Attribute<'a>, code: &Code<'a>) -> Result<Table<'a, LocalVariable>> {
        let title = || text(attribute.name);
        let Some(table) = attribute.table() else {
            return Err(self.malformed(format_args!("{} has wrong length", title())));
        };
        let has_descriptors = attribute.name == b"LocalVariableTable";
        for LocalVariable { start_pc, length, name, descriptor, index } in table.iter() {
            let (start, end) = (usize::from(start_pc), usize::from(start_pc) + usize::from(length));
            require!(self, start < code.bytecode.len(), "Invalid start_pc {start_pc} in {}", title());
            require!(self, end <= code.bytecode.len(), "Invalid length {length} in {}", title());
            require!(self, self.is_utf8(name), "Name index {name} in {} has bad constant type", title());
            require!(
                self,
                self.is_utf8(descriptor),
                "Signature index {descriptor} in {} has bad constant type",
                title()
            );

            let (name, descriptor) = (self.utf8(name), self.utf8(descriptor));
            self.check_field_name(name)?;
            let mut slots = 1;
            if has_descriptors {
                self.check_field_descriptor(name, descriptor)?;
                slots = descriptor::field_type(descriptor).slots();
            }
            let fits = usize::from(index) + slots <= code.max_locals.into();
            require!(self, fits || self.options.trusted, "Invalid index {index} in {}", title());
        }
        Ok(table)
    }

    /// Checks that no variable is listed twice, and that each one with a generic type is also listed without.
    fn check_variables_are_distinct(&self, code: &Code<'a>) -> Result {
        let key = |variable| LocalVariable { descriptor: 0, ..variable };
        let name = |variable: LocalVariable| text(self.utf8(variable.name));
        let (variables, typed) = (code.local_variables.iter().map(key), code.local_variable_types.iter().map(key));

        if let Some(twice) = self.duplicate(variables.clone()) {
            return Err(
                self.malformed(format_args!("Duplicated LocalVariableTable attribute entry for '{}'", name(twice)))
            );
        }
        if code.local_variable_types.is_empty() {
            return Ok(());
        }
        let variables: HashSet<_> = variables.collect();
        if let Some(stray) = typed.clone().find(|variable| !variables.contains(variable)) {
            let (name, class) = (name(stray), self.class_name());
            let message = format!("LVTT entry for '{name}' in class file {class} does not match any LVT entry");
            return Err(super::format_error(message));
        }
        if let Some(twice) = self.duplicate(typed) {
            let name = name(twice);
            return Err(self.malformed(format_args!("Duplicated LocalVariableTypeTable attribute entry for '{name}'")));
        }
        Ok(())
    }
}

//! Copying the fields and methods of a class file into an arena.

use bromo_classfile::{self as classfile, AnnotationAttribute, ClassFile, annotation_types, descriptor};
use bromo_layout::{
    AccessFlags, Annotations, Arena, Body, ClassId, Field, LoaderId, Meta, Method, MethodAttributes, MethodId,
    OutOfMetadata, Pool, Reflective, Slice,
};

use super::building::Blueprint;
use super::{AnnotationConstants, symbol};
use crate::Vm;

fn annotations(file: &ClassFile<'_>, attributes: classfile::Annotations<'_>) -> Annotations {
    let Some(visible) = attributes.visible else { return Annotations::default() };
    let known = Vm::get().library.names().annotations;
    let bit = |index| known.iter().find(|(name, _)| name.as_bytes() == file.utf8(index));
    let found = annotation_types(visible).filter_map(bit);
    Annotations(found.fold(0, |all, (_, annotation)| all | annotation.0))
}

pub(crate) struct Members<'a> {
    pub blueprint: &'a Blueprint<'a>,
    pub arena: &'a mut Arena,
    pub pool: Meta<Pool>,
    pub class: ClassId,
    /// For a redefinition.
    pub annotation_constants: Option<&'a mut AnnotationConstants>,
}

impl Members<'_> {
    fn annotations(&self, attributes: classfile::Annotations<'_>) -> Annotations {
        if self.blueprint.is_privileged { annotations(self.blueprint.file, attributes) } else { Annotations::default() }
    }

    fn bytes(&mut self, bytes: Option<&[u8]>) -> Result<Slice<u8>, OutOfMetadata> {
        self.arena.cold(bytes.unwrap_or_default().iter().copied())
    }

    fn annotation_bytes(
        &mut self,
        kind: AnnotationAttribute,
        bytes: Option<&[u8]>,
    ) -> Result<Slice<u8>, OutOfMetadata> {
        match self.annotation_constants.as_mut().zip(bytes) {
            Some((constants, bytes)) => self.arena.cold(constants.renumber(kind, bytes, &self.pool)?),
            None => self.bytes(bytes),
        }
    }

    pub fn reflective(
        &mut self,
        signature: Option<u16>,
        annotations: classfile::Annotations<'_>,
    ) -> Result<Reflective, OutOfMetadata> {
        Ok(Reflective {
            signature: signature.map(|index| self.pool.symbol(index)),
            annotations: self.annotation_bytes(AnnotationAttribute::Annotations, annotations.visible)?,
            type_annotations: self.annotation_bytes(AnnotationAttribute::TypeAnnotations, annotations.visible_type)?,
        })
    }

    pub fn fields(&mut self) -> Result<Slice<Field>, OutOfMetadata> {
        let blueprint = self.blueprint;
        let (declared, injected) = blueprint.fields.offsets.split_at(blueprint.file.fields.len());
        let mut fields = Vec::with_capacity(blueprint.fields.offsets.len());
        for (field, &offset) in blueprint.file.fields.iter().zip(declared) {
            let reflective = self.reflective(field.signature, field.annotations)?;
            let descriptor = self.pool.symbol(field.descriptor);
            fields.push(Field {
                class: self.class,
                name: self.pool.symbol(field.name),
                descriptor,
                offset,
                reflective: self.arena.cold(has_any(&reflective).then_some(reflective))?.id(0),
                flags: field.access_flags,
                annotations: self.annotations(field.annotations),
                constant_value: field.constant_value.unwrap_or(0),
                basic_type: descriptor::field_type(descriptor.bytes()),
                injected: false,
            });
        }
        fields.extend(blueprint.injected.iter().zip(injected).map(|(field, &offset)| Field {
            class: self.class,
            name: symbol(field.name),
            descriptor: symbol(field.descriptor),
            offset,
            reflective: None,
            flags: AccessFlags(AccessFlags::PRIVATE),
            annotations: Annotations::default(),
            constant_value: 0,
            basic_type: descriptor::field_type(field.descriptor.as_bytes()),
            injected: true,
        }));
        self.arena.constants(fields)
    }

    pub fn give_bodies(&mut self, methods: Slice<Method>, vtable_indices: &[u16]) -> Result<(), OutOfMetadata> {
        for ((method, parsed), &index) in methods.ids().zip(&self.blueprint.file.methods).zip(vtable_indices) {
            let body = self.body(method, parsed, index)?;
            method.body.store(self.arena.constant(body)?);
        }
        Ok(())
    }

    pub fn body(
        &mut self,
        method: MethodId,
        parsed: &classfile::Method<'_>,
        vtable_index: u16,
    ) -> Result<Body, OutOfMetadata> {
        let (flags, descriptor) = (parsed.access_flags, method.descriptor.bytes());
        let argument_slots = (descriptor::parameter_slots(descriptor) + usize::from(!flags.is_static())) as u16;
        let no_code = classfile::Code { max_locals: argument_slots, ..Default::default() };
        let code = parsed.code.as_ref().unwrap_or(&no_code);
        Ok(Body {
            code: self.arena.constants(code.bytecode.iter().copied())?,
            links: self.pool.links,
            pool: self.pool,
            method,
            class: self.class,
            max_locals: code.max_locals,
            max_stack: code.max_stack,
            argument_slots,
            flags,
            annotations: self.annotations(parsed.annotations),
            vtable_index,
            result: descriptor::return_type(descriptor).basic_type,
            polymorphic: None,
            is_prepared: false,
            call_sites: Slice::EMPTY,
            handlers: self.arena.constants(code.handlers())?,
            lines: self.arena.cold(code.line_numbers.iter().collect::<Vec<_>>())?,
            attributes: self.method_attributes(parsed, code)?,
        })
    }

    fn method_attributes(
        &mut self,
        parsed: &classfile::Method<'_>,
        code: &classfile::Code<'_>,
    ) -> Result<Option<Meta<MethodAttributes>>, OutOfMetadata> {
        // The class files of the boot loader can be read again.
        let is_rebuilt = self.blueprint.loader != LoaderId::BOOT;
        let attributes = MethodAttributes {
            reflective: self.reflective(parsed.signature, parsed.annotations)?,
            parameter_annotations: self
                .annotation_bytes(AnnotationAttribute::ParameterAnnotations, parsed.parameter_annotations)?,
            annotation_default: self
                .annotation_bytes(AnnotationAttribute::AnnotationDefault, parsed.annotation_default)?,
            exceptions: self.arena.cold(parsed.exceptions.iter())?,
            parameters: self.arena.cold(parsed.parameters.unwrap_or_default().iter())?,
            local_variables: self.arena.cold(code.local_variables.iter().collect::<Vec<_>>())?,
            original_bcis: Slice::EMPTY,
            with_subroutines: None,
            stack_map: self.bytes(code.stack_map_table.filter(|_| is_rebuilt))?,
            local_variable_types: self
                .arena
                .cold(Vec::from_iter(code.local_variable_types.iter().filter(|_| is_rebuilt)))?,
            has_parameters: parsed.parameters.is_some(),
        };
        let is_needed = has_any(&attributes.reflective)
            || attributes.has_parameters
            || parsed.parameter_annotations.or(parsed.annotation_default).is_some()
            || !(attributes.exceptions.is_empty()
                && attributes.local_variables.is_empty()
                && attributes.stack_map.is_empty());
        Ok(self.arena.cold(is_needed.then_some(attributes))?.id(0))
    }
}

fn has_any(reflective: &Reflective) -> bool {
    reflective.signature.is_some() || !reflective.annotations.is_empty() || !reflective.type_annotations.is_empty()
}

//! The functions that describe fields and methods.

use bromo_classfile::LocalVariable;
use bromo_engine::classes::reconstitution;
use bromo_engine::{Handle, Thread};
use bromo_layout::{Body, BodyId, FieldId, Symbol};

use crate::error::{Code, Outcome, require};
use crate::ids;
use crate::results::{Item, Optional, Text};

/// A name, a descriptor and a generic signature.
type Names = (Optional<Text>, Optional<Text>, Optional<Text>);

fn names(name: Symbol, descriptor: Symbol, signature: Option<Symbol>) -> Outcome<Names> {
    let text = |symbol: Option<Symbol>| Text::or_null(symbol.map(Symbol::bytes)).map(Optional);
    Ok((text(Some(name))?, text(Some(descriptor))?, text(signature)?))
}

pub fn field_name(thread: &mut Thread, field: FieldId) -> Outcome<Names> {
    let signature = match thread.latest_version(field.class) {
        Some(version) => version.fields.get(field.class.fields.index_of(field)).and_then(|latest| latest.signature),
        None => field.reflective.and_then(|reflective| reflective.signature),
    };
    names(field.name, field.descriptor, signature)
}

pub fn field_class<'s>(thread: &mut Thread<'s>, field: FieldId) -> Outcome<Handle<'s>> {
    Ok(thread.mirror(field.class))
}

pub fn field_modifiers(_: &mut Thread, field: FieldId) -> Outcome<i32> {
    Ok(field.flags.0.into())
}

pub fn is_field_synthetic(_: &mut Thread, field: FieldId) -> Outcome<bool> {
    Ok(field.flags.is_synthetic())
}

pub fn method_name(_: &mut Thread, body: BodyId) -> Outcome<Names> {
    let signature = body.attributes.and_then(|attributes| attributes.reflective.signature);
    names(body.method.name, body.method.descriptor, signature)
}

pub fn method_class<'s>(thread: &mut Thread<'s>, body: BodyId) -> Outcome<Handle<'s>> {
    Ok(thread.mirror(body.class))
}

pub fn method_modifiers(_: &mut Thread, body: BodyId) -> Outcome<i32> {
    Ok(body.flags.0.into())
}

pub fn is_native(_: &mut Thread, body: BodyId) -> Outcome<bool> {
    Ok(body.flags.is_native())
}

pub fn is_method_synthetic(_: &mut Thread, body: BodyId) -> Outcome<bool> {
    Ok(body.flags.is_synthetic())
}

pub fn is_obsolete(_: &mut Thread, body: BodyId) -> Outcome<bool> {
    Ok(ids::is_obsolete(&body))
}

fn not_native(body: &Body) -> Outcome<&Body> {
    require(!body.flags.is_native(), Code::NATIVE_METHOD).map(|()| ids::as_declared(body))
}

pub fn max_locals(_: &mut Thread, body: BodyId) -> Outcome<i32> {
    Ok(if not_native(&body)?.code.is_empty() { 0 } else { body.max_locals.into() })
}

pub fn argument_slots(_: &mut Thread, body: BodyId) -> Outcome<i32> {
    Ok(not_native(&body)?.argument_slots.into())
}

/// The first and the last, which are -1 without code.
pub fn locations(_: &mut Thread, body: BodyId) -> Outcome<(i64, i64)> {
    let last = not_native(&body)?.code.len() as i64 - 1;
    Ok((last.min(0), last))
}

pub fn bytecode(_: &mut Thread, body: BodyId) -> Outcome<Vec<u8>> {
    Ok(reconstitution::bytecode(not_native(&body)?))
}

/// `jvmtiLineNumberEntry`
#[repr(C)]
pub struct Line {
    start: i64,
    number: i32,
}

impl Item<'_> for Line {}

pub fn lines(_: &mut Thread, body: BodyId) -> Outcome<Vec<Line>> {
    let lines = not_native(&body)?.lines;
    require(!lines.is_empty(), Code::ABSENT_INFORMATION)?;
    Ok(lines.iter().map(|line| Line { start: line.start_pc.into(), number: line.line_number.into() }).collect())
}

/// `jvmtiLocalVariableEntry`
#[repr(C)]
pub struct Variable {
    start: i64,
    length: i32,
    name: Text,
    descriptor: Text,
    signature: Text,
    slot: i32,
}

impl Item<'_> for Variable {}

pub fn variables(_: &mut Thread, body: BodyId) -> Outcome<Vec<Variable>> {
    let with_table = |body: &Body| body.attributes.filter(|attributes| !attributes.local_variables.is_empty());
    let Some(attributes) = with_table(not_native(&body)?) else {
        // A compiler writes no table for a method without variables.
        let has_tables = body.class.declared_methods().any(|method| with_table(&method.body()).is_some());
        return has_tables.then(Vec::new).ok_or(Code::ABSENT_INFORMATION);
    };
    let text = |index| Text::or_null(body.pool.optional_symbol(index).map(Symbol::bytes));
    let describe = |variable: &LocalVariable| {
        let is_same = |other: &&LocalVariable| (other.start_pc, other.index) == (variable.start_pc, variable.index);
        Ok(Variable {
            start: variable.start_pc.into(),
            length: variable.length.into(),
            name: text(variable.name)?,
            descriptor: text(variable.descriptor)?,
            signature: text(attributes.local_variable_types.iter().find(is_same).map_or(0, |it| it.descriptor))?,
            slot: variable.index.into(),
        })
    };
    attributes.local_variables.iter().map(describe).collect()
}

//! Events and constants, read in place by the names of their fields.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::chunk::Chunk;
use super::input::{Input, Text};
use super::metadata::{Encoding, Field, Type};

/// Getting a field takes as long as the fields before it are. So what is read from a constant must be remembered, by
/// its [`Place`], or else many events that refer to one large constant would take quadratic time.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    chunk: &'a Chunk<'a>,
    of: &'a Type,
    input: Input<'a>,
}

/// Tells the values of one chunk apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(u64, usize);

impl<'a> Value<'a> {
    pub fn new(chunk: &'a Chunk<'a>, of: &'a Type, input: Input<'a>) -> Self {
        Self { chunk, of, input }
    }

    pub fn place(self) -> Place {
        Place(self.of.id, self.input.0.as_ptr().addr())
    }

    /// `None` if its type has no such field, or the field refers to no constant.
    pub fn get(self, name: &str) -> Result<Option<Self>> {
        let Some((field, mut input)) = self.find(name)? else { return Ok(None) };
        ensure!(!field.is_array, "the field `{}` is an array", name.escape_debug());
        let of = self.chunk.metadata.get(field.type_id)?;
        let input = if field.is_key { self.chunk.constant(of.id, input.integer()?) } else { Some(input) };
        Ok(input.map(|input| Self { of, input, ..self }))
    }

    /// A structure that lies within this one. Unlike a constant, it is not shared.
    pub fn inner(self, name: &str) -> Result<Self> {
        let (field, input) = self.find(name)?.with_context(|| format!("the field `{name}` is missing"))?;
        ensure!(!field.is_array && !field.is_key, "the field `{name}` is no plain value");
        Ok(Self { of: self.chunk.metadata.get(field.type_id)?, input, ..self })
    }

    pub fn for_each(self, name: &str, mut visit: impl FnMut(Self) -> Result<()>) -> Result<()> {
        let Some((field, mut input)) = self.find(name)? else { return Ok(()) };
        ensure!(field.is_array && !field.is_key, "the field `{name}` is no array of values");
        let of = self.chunk.metadata.get(field.type_id)?;
        for _ in 0..input.integer()? {
            visit(Self { of, input, ..self })?;
            self.chunk.metadata.skip_value(&mut input, of, 0)?;
        }
        Ok(())
    }

    pub fn integer(self, name: &str) -> Result<u64> {
        self.get(name)?.with_context(|| format!("the field `{name}` is missing"))?.to_integer(name)
    }

    /// For a field of the type `int`, whose negative values have 32 or 64 bits, depending on the writer.
    pub fn int(self, name: &str) -> Result<i32> {
        Ok(self.integer(name)? as i32)
    }

    /// False if there is no such field.
    pub fn flag(self, name: &str) -> Result<bool> {
        self.get(name)?.map_or(Ok(false), |value| Ok(value.to_integer(name)? != 0))
    }

    /// When an event began, since 1970.
    pub fn start(self) -> Result<Duration> {
        Ok(self.chunk.header.time(self.integer("startTime")?))
    }

    pub fn duration(self) -> Result<Duration> {
        Ok(self.chunk.header.span(self.integer("duration")?))
    }

    /// A string, or a constant that only wraps one, such as a symbol. Null is empty. It counts against the budget.
    pub fn text(self, name: &str) -> Result<String> {
        let text = self.read_text(name)?;
        self.chunk.budget.keep(text.len())?;
        Ok(text)
    }

    /// The same, but it counts only until the end of the chunk.
    pub fn text_to_cache(self, name: &str) -> Result<String> {
        let text = self.read_text(name)?;
        self.chunk.budget.cache(text.len())?;
        Ok(text)
    }

    fn read_text(self, name: &str) -> Result<String> {
        let mut value = self.get(name)?;
        if let Some(wrapper) = value
            && let [field] = &wrapper.of.fields[..]
        {
            value = wrapper.get(&field.name)?;
        }
        value.map_or(Ok(String::new()), |value| value.to_text(name))
    }

    fn find(self, name: &str) -> Result<Option<(&'a Field, Input<'a>)>> {
        let mut input = self.input;
        for field in &self.of.fields {
            if &*field.name == name {
                return Ok(Some((field, input)));
            }
            self.chunk.metadata.skip_field(&mut input, field, 0)?;
        }
        Ok(None)
    }

    fn to_integer(mut self, name: &str) -> Result<u64> {
        match self.of.encoding {
            Encoding::Byte => self.input.byte().map(u64::from),
            Encoding::Integer => self.input.integer(),
            _ => bail!("the field `{name}` is no integer"),
        }
    }

    fn to_text(self, name: &str) -> Result<String> {
        ensure!(self.of.encoding == Encoding::String, "the field `{name}` is no string");
        let mut text = self.input.peek_string()?;
        if let Text::Key(key) = text {
            let constant = self.chunk.constant(self.of.id, key);
            text = constant.map_or(Ok(Text::Null), Input::peek_string)?;
        }
        match text {
            Text::Plain(text) => Ok(text),
            Text::Null => Ok(String::new()),
            Text::Key(_) => bail!("a constant string refers to another"),
        }
    }
}

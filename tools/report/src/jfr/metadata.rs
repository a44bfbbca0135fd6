//! The types that a chunk declares, and so the layout of its events and constants.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use super::input::{Input, Text};

/// The JDK's own metadata takes about a hundredth of this.
const LARGEST_MIB: usize = 16;
/// Of elements in the metadata, and of values in a record. It also stops a type that contains itself.
const DEEPEST: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Byte,
    Integer,
    Float,
    Double,
    String,
    Struct,
}

pub struct Type {
    pub id: u64,
    pub name: Rc<str>,
    pub encoding: Encoding,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: Rc<str>,
    pub type_id: u64,
    /// Whether it holds a key into the constant pool of its type.
    pub is_key: bool,
    pub is_array: bool,
}

pub struct Metadata {
    types: HashMap<u64, Type>,
}

impl Metadata {
    /// `input` follows the record's type.
    pub fn read(mut input: Input) -> Result<Self> {
        ensure!(input.0.len() <= LARGEST_MIB << 20, "it is larger than {LARGEST_MIB} MiB");
        // The time, the duration and the version.
        input.skip_integers(3)?;
        let strings = (0..input.integer()?).map(|_| plain_string(&mut input)).collect::<Result<Vec<_>>>()?;
        let root = Element::read(&mut input, &strings, 0)?;
        let classes = root.children("metadata").flat_map(|metadata| metadata.children("class"));
        let types: HashMap<_, _> = classes.map(|class| class.to_type().map(|it| (it.id, it))).collect::<Result<_>>()?;
        Ok(Self { types })
    }

    pub fn get(&self, id: u64) -> Result<&Type> {
        self.find(id).with_context(|| format!("type {id} is not declared"))
    }

    pub fn find(&self, id: u64) -> Option<&Type> {
        self.types.get(&id)
    }

    /// Every value takes at least a byte, so no count can make this take longer than the input is.
    pub fn skip_value(&self, input: &mut Input, of: &Type, depth: usize) -> Result<()> {
        match of.encoding {
            Encoding::Byte => input.bytes(1).map(drop),
            Encoding::Float => input.bytes(4).map(drop),
            Encoding::Double => input.bytes(8).map(drop),
            Encoding::Integer => input.skip_integers(1),
            Encoding::String => input.skip_string(),
            Encoding::Struct => {
                ensure!(!of.fields.is_empty(), "type {} has values but no fields", of.id);
                ensure!(depth < DEEPEST, "values are nested more than {DEEPEST} deep");
                of.fields.iter().try_for_each(|field| self.skip_field(input, field, depth + 1))
            }
        }
    }

    pub fn skip_field(&self, input: &mut Input, field: &Field, depth: usize) -> Result<()> {
        let count = if field.is_array { input.integer()? } else { 1 };
        if field.is_key {
            return input.skip_integers(count);
        }
        let of = self.get(field.type_id)?;
        (0..count).try_for_each(|_| self.skip_value(input, of, depth))
    }
}

fn plain_string(input: &mut Input) -> Result<Rc<str>> {
    let text = input.peek_string()?;
    input.skip_string()?;
    match text {
        Text::Plain(text) => Ok(text.into()),
        Text::Null => Ok(Rc::default()),
        Text::Key(_) => bail!("a string refers to a constant pool"),
    }
}

/// The metadata is a tree of these, like an XML document.
struct Element<'a> {
    name: &'a str,
    attributes: Vec<(&'a Rc<str>, &'a Rc<str>)>,
    children: Vec<Element<'a>>,
}

impl<'a> Element<'a> {
    fn read(input: &mut Input, strings: &'a [Rc<str>], depth: usize) -> Result<Self> {
        ensure!(depth < DEEPEST, "elements are nested more than {DEEPEST} deep");
        let string = |input: &mut Input| {
            let index = input.integer()?;
            strings.get(index as usize).with_context(|| format!("it has no string {index}"))
        };
        let name = string(input)?;
        let attributes = (0..input.integer()?).map(|_| Ok((string(input)?, string(input)?))).collect::<Result<_>>()?;
        let children = (0..input.integer()?).map(|_| Self::read(input, strings, depth + 1)).collect::<Result<_>>()?;
        Ok(Self { name, attributes, children })
    }

    fn children(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    fn attribute(&self, name: &str) -> Result<&'a Rc<str>> {
        let found = self.attributes.iter().find(|(key, _)| key.as_ref() == name);
        found.map(|&(_, value)| value).with_context(|| format!("a {} lacks the attribute `{name}`", self.name))
    }

    fn number(&self, name: &str) -> Result<u64> {
        self.attribute(name)?.parse().ok().with_context(|| format!("the `{name}` of a {} is no number", self.name))
    }

    fn has(&self, name: &str, value: &str) -> bool {
        self.attributes.iter().any(|&(key, found)| (key.as_ref(), found.as_ref()) == (name, value))
    }

    fn to_type(&self) -> Result<Type> {
        let name = self.attribute("name")?.clone();
        let encoding = match &*name {
            "boolean" | "byte" => Encoding::Byte,
            "char" | "short" | "int" | "long" => Encoding::Integer,
            "float" => Encoding::Float,
            "double" => Encoding::Double,
            "java.lang.String" => Encoding::String,
            _ => Encoding::Struct,
        };
        let declared = self.children("field").filter(|_| encoding == Encoding::Struct);
        let fields = declared.map(Self::to_field).collect::<Result<_>>()?;
        Ok(Type { id: self.number("id")?, name, encoding, fields })
    }

    fn to_field(&self) -> Result<Field> {
        Ok(Field {
            name: self.attribute("name")?.clone(),
            type_id: self.number("class")?,
            is_key: self.has("constantPool", "true"),
            is_array: self.has("dimension", "1"),
        })
    }
}

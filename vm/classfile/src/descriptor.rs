//! Field and method descriptors (JVMS 4.3), read in place.
//!
//! These functions expect well-formed descriptors. Given others, they return something harmless.

use crate::{BasicType, mutf8};

/// A parameter or a return type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type<'a> {
    pub basic_type: BasicType,
    pub descriptor: &'a [u8],
}

/// The type that `text` starts with.
#[inline]
fn first_type(text: &[u8]) -> Option<Type<'_>> {
    let basic_type = BasicType::from_descriptor(*text.first()?)?;
    let mut last = dimensions(text);
    if *text.get(last)? == b'L' {
        last += text[last..].iter().position(|&byte| byte == b';')?;
    }
    Some(Type { basic_type, descriptor: &text[..=last] })
}

/// The parameters of a method descriptor, from first to last.
#[inline]
pub fn parameters(method: &[u8]) -> Parameters<'_> {
    Parameters { rest: method.get(1..).unwrap_or_default() }
}

#[derive(Clone, Debug)]
pub struct Parameters<'a> {
    rest: &'a [u8],
}

impl<'a> Parameters<'a> {
    /// Skips the remaining parameters, and gives the return type.
    #[inline]
    pub fn return_type(mut self) -> Type<'a> {
        // A class name may contain ')', so there is no searching for it.
        self.by_ref().for_each(drop);
        let descriptor = self.rest.get(1..).unwrap_or_default();
        Type { basic_type: field_type(descriptor), descriptor }
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = Type<'a>;

    #[inline]
    fn next(&mut self) -> Option<Type<'a>> {
        let parameter = first_type(self.rest)?;
        self.rest = &self.rest[parameter.descriptor.len()..];
        Some(parameter)
    }
}

#[inline]
pub fn return_type(method: &[u8]) -> Type<'_> {
    parameters(method).return_type()
}

/// How many slots the parameters take, not counting a receiver.
#[inline]
pub fn parameter_slots(method: &[u8]) -> usize {
    parameters(method).map(|parameter| parameter.basic_type.slots()).sum()
}

/// The type that a field descriptor stands for.
#[inline]
pub fn field_type(field: &[u8]) -> BasicType {
    field.first().and_then(|&tag| BasicType::from_descriptor(tag)).unwrap_or(BasicType::Void)
}

/// How many array dimensions a field descriptor or a class name has.
#[inline]
pub fn dimensions(field: &[u8]) -> usize {
    field.iter().take_while(|&&byte| byte == b'[').count()
}

/// The name of a reference type as a `CONSTANT_Class` has it: `java/lang/String` or `[I`. `None` for a primitive.
#[inline]
pub fn class_name(field: &[u8]) -> Option<&[u8]> {
    match field {
        [b'L', name @ .., b';'] => Some(name),
        [b'[', ..] => Some(field),
        _ => None,
    }
}

/// A class name as `Class.getName` gives it: `java.lang.String` or `[Ljava.lang.String;`.
pub fn binary_name(class_name: &[u8]) -> String {
    mutf8::to_str_lossy(class_name).replace('/', ".")
}

/// A class name as source code has it: `java.lang.String` or `int[]`.
pub fn external_class_name(class_name: &[u8]) -> String {
    if class_name.starts_with(b"[") { external_name(class_name) } else { binary_name(class_name) }
}

/// A field descriptor, or `V`, as source code has it: `java.lang.String` or `int[]`.
pub fn external_name(field: &[u8]) -> String {
    let dimensions = dimensions(field);
    let element = &field[dimensions..];
    let name = class_name(element).map_or_else(|| field_type(element).name().to_owned(), binary_name);
    name + &"[]".repeat(dimensions)
}

/// The parameters of a method descriptor as source code has them: `int, java.lang.String[]`.
pub fn external_parameters(method: &[u8]) -> String {
    parameters(method).map(|parameter| external_name(parameter.descriptor)).collect::<Vec<_>>().join(", ")
}

/// A method as linkage errors name it: `void java.lang.Thread.sleep(long, int)`.
pub fn external_method_name(class_name: &[u8], name: &[u8], method: &[u8]) -> String {
    let result = external_name(return_type(method).descriptor);
    format!("{result} {}.{}({})", binary_name(class_name), mutf8::to_str_lossy(name), external_parameters(method))
}

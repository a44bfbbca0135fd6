//! A class hierarchy for the verifier, made of `java.base` and the class being verified.

use std::collections::HashMap;
use std::sync::LazyLock;

use bromo_classfile::verify::{self, Hierarchy, VerifyError};
use bromo_classfile::{ClassFile, MemberRef, ParseOptions};

use crate::jdk::JAVA_BASE;

pub static CLASSES: LazyLock<HashMap<&[u8], ClassFile<'static>>> =
    LazyLock::new(|| JAVA_BASE.iter().map(|bytes| parse(bytes)).map(|class| (class.name(), class)).collect());

pub fn parse(bytes: &[u8]) -> ClassFile<'_> {
    ClassFile::parse(bytes, &ParseOptions::default()).unwrap()
}

pub struct Library<'a> {
    current: &'a ClassFile<'a>,
    /// The names that the verifier has asked for, in order.
    pub loaded: Vec<String>,
}

impl<'a> Library<'a> {
    pub fn around(current: &'a ClassFile<'a>) -> Self {
        Self { current, loaded: Vec::new() }
    }

    fn class(&self, name: &[u8]) -> &'a ClassFile<'a> {
        if name == self.current.name() { self.current } else { &CLASSES[name] }
    }
}

impl<'a> Hierarchy for Library<'a> {
    type Class = &'a [u8];
    type Error = String;

    fn current(&self) -> Self::Class {
        self.current.name()
    }

    fn load(&mut self, name: &[u8]) -> Result<Self::Class, String> {
        let text = String::from_utf8_lossy(name).into_owned();
        self.loaded.push(text.clone());
        CLASSES.get(name).map(ClassFile::name).ok_or(text)
    }

    fn name(&self, class: Self::Class) -> &[u8] {
        class
    }

    fn is_interface(&self, class: Self::Class) -> bool {
        self.class(class).access_flags.is_interface()
    }

    fn superclass(&self, class: Self::Class) -> Option<Self::Class> {
        // Damage can name a superclass that is missing, or the class itself. A VM would stop before it verifies.
        self.class(class).super_name().filter(|&name| name != class && CLASSES.contains_key(name))
    }

    fn is_protected_in_other_package(&self, class: Self::Class, member: MemberRef<'_>) -> bool {
        let mut ancestry = std::iter::successors(Some(class), |&class| self.superclass(class));
        let declared = ancestry.find_map(|name| {
            let class = self.class(name);
            let fields = class.fields.iter().map(|field| (field.name, field.descriptor, field.access_flags));
            let methods = class.methods.iter().map(|method| (method.name, method.descriptor, method.access_flags));
            let (.., flags) = fields.chain(methods).find(|&(name, descriptor, _)| {
                class.utf8(name) == member.name && class.utf8(descriptor) == member.descriptor
            })?;
            Some(flags.is_protected() && package(name) != package(self.current.name()))
        });
        declared.unwrap_or(false)
    }
}

fn package(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// `ok`, or the first line of the error that linking the class gives.
pub fn verdict(bytes: &[u8]) -> String {
    let error = match ClassFile::parse(bytes, &ParseOptions::default()) {
        Ok(class) => match verify::verify(&class, &mut Library::around(&class)) {
            Ok(()) => return "ok".into(),
            Err(VerifyError::Rejected(error)) => error.to_string(),
            Err(VerifyError::Load(name)) => format!("java.lang.NoClassDefFoundError: {name}"),
        },
        Err(error) => error.to_string(),
    };
    error.lines().next().unwrap().to_owned()
}

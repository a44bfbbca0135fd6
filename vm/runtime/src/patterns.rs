//! Choosing methods by name, as options do.

use std::fmt;

use bromo_layout::MethodId;

/// A class and a method name, either of which may start or end with `*`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodPattern {
    /// With slashes between its parts.
    class: String,
    name: String,
    /// The start of the descriptor.
    descriptor: String,
}

impl MethodPattern {
    /// `class` may have dots or slashes. The error says what is wrong.
    pub fn new(class: &str, name: &str, descriptor: &str) -> Result<Self, &'static str> {
        if class.is_empty() || name.is_empty() {
            return Err("it needs a class and a method, as in pkg.Class::method or pkg/Class.method");
        }
        if [class, name].iter().any(|part| part.trim_matches('*').contains('*')) || descriptor.contains('*') {
            return Err("* may only start or end the name of a class or a method");
        }
        Ok(Self { class: class.replace('.', "/"), name: name.into(), descriptor: descriptor.replace('.', "/") })
    }

    pub fn any() -> Self {
        Self { class: "*".into(), name: "*".into(), descriptor: String::new() }
    }

    pub fn matches(&self, method: MethodId) -> bool {
        part_matches(&self.name, &method.name.to_string())
            && part_matches(&self.class, &method.class().name.to_string())
            && method.descriptor.to_string().starts_with(&self.descriptor)
    }
}

impl fmt::Display for MethodPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.class, self.name, self.descriptor)
    }
}

fn part_matches(pattern: &str, text: &str) -> bool {
    let core = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => text.contains(core),
        (true, false) => text.ends_with(core),
        (false, true) => text.starts_with(core),
        (false, false) => text == core,
    }
}

/// The methods that patterns have added, less those that later ones have taken out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MethodSet(Vec<(MethodPattern, bool)>);

impl MethodSet {
    pub fn all() -> Self {
        Self(vec![(MethodPattern::any(), true)])
    }

    pub fn set(&mut self, pattern: MethodPattern, is_member: bool) {
        self.0.push((pattern, is_member));
    }

    /// Whether no pattern has been given.
    pub fn is_unset(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, method: MethodId) -> bool {
        self.0.iter().rfind(|(pattern, _)| pattern.matches(method)).is_some_and(|&(_, is_member)| is_member)
    }
}

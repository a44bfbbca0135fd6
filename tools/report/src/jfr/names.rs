//! The names of classes and methods, as the run record has them.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::rc::Rc;

use anyhow::Result;

use super::value::{Place, Value};

const UNKNOWN: &str = "[unknown]";

#[derive(Debug)]
pub struct Method {
    pub class: Rc<str>,
    pub name: String,
    pub descriptor: String,
    /// Whether stack traces leave it out.
    pub is_hidden: bool,
}

impl Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.is_empty() { f.write_str(UNKNOWN) } else { write!(f, "{}::{}", self.class, self.name) }
    }
}

/// Those that have been read from one chunk.
#[derive(Default)]
pub struct Names {
    classes: HashMap<Option<Place>, Rc<str>>,
    methods: HashMap<Option<Place>, Rc<Method>>,
}

impl Names {
    pub fn class(&mut self, class: Option<Value>) -> Result<Rc<str>> {
        let place = class.map(Value::place);
        if let Some(known) = self.classes.get(&place) {
            return Ok(known.clone());
        }
        let name = match class {
            Some(class) => source_name(&class.text_to_cache("name")?),
            None => UNKNOWN.to_owned(),
        };
        Ok(self.classes.entry(place).or_insert(name.into()).clone())
    }

    pub fn method(&mut self, method: Option<Value>) -> Result<Rc<Method>> {
        let place = method.map(Value::place);
        if let Some(known) = self.methods.get(&place) {
            return Ok(known.clone());
        }
        let method = match method {
            Some(method) => Method {
                class: self.class(method.get("type")?)?,
                name: method.text_to_cache("name")?,
                descriptor: method.text_to_cache("descriptor")?,
                is_hidden: method.flag("hidden")?,
            },
            None => Method { class: UNKNOWN.into(), name: String::new(), descriptor: String::new(), is_hidden: false },
        };
        Ok(self.methods.entry(place).or_insert(method.into()).clone())
    }
}

/// `java.lang.String[]` for `[Ljava/lang/String;`.
pub fn source_name(internal: &str) -> String {
    let element = internal.trim_start_matches('[');
    let dimensions = internal.len() - element.len();
    let element = match element {
        _ if dimensions == 0 => element,
        "Z" => "boolean",
        "B" => "byte",
        "C" => "char",
        "S" => "short",
        "I" => "int",
        "J" => "long",
        "F" => "float",
        "D" => "double",
        _ => element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(element),
    };
    element.replace('/', ".") + &"[]".repeat(dimensions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_are_named_as_in_source() {
        let names = ["java/util/Map$Entry", "[[I", "[Ljava/lang/String;", "B", "[LB;"].map(source_name);
        assert_eq!(names, ["java.util.Map$Entry", "int[][]", "java.lang.String[]", "B", "B[]"]);
    }
}

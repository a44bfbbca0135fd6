//! The words of a diagnostic command.

use std::ffi::CStr;

use super::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A word by itself.
    Required,
    Optional,
    /// `name`, `name=true` or `name=false`
    Switch,
    /// `name=value`
    Setting,
}

pub(crate) struct Parameter {
    pub name: &'static CStr,
    pub help: &'static CStr,
    pub(super) form: Form,
}

impl Parameter {
    pub fn is_option(&self) -> bool {
        matches!(self.form, Form::Switch | Form::Setting)
    }

    pub fn is_required(&self) -> bool {
        self.form == Form::Required
    }

    pub fn type_name(&self) -> &'static CStr {
        if self.form == Form::Switch { c"BOOLEAN" } else { c"STRING" }
    }
}

/// Splits at spaces, except between single or double quotes.
pub(super) fn split(line: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in line.chars() {
        match (quote, character) {
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (None, ' ' | '\t') => words.extend(word.take()),
            (Some(open), _) if open == character => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    if quote.is_some() { Err(format!("A quote is not closed in {line:?}")) } else { Ok(words) }
}

/// The value of each parameter that was given.
pub(super) struct Arguments(Vec<(&'static str, String)>);

impl Arguments {
    pub fn parse(parameters: &[Parameter], words: &[String]) -> Result<Self, String> {
        let mut arguments = Self(Vec::new());
        for word in words {
            let (parameter, value) = arguments.read(parameters, word)?;
            if arguments.get(text(parameter.name)).is_some() {
                return Err(format!("{} is given twice", text(parameter.name)));
            }
            arguments.0.push((text(parameter.name), value.into()));
        }
        match parameters.iter().find(|it| it.is_required() && arguments.get(text(it.name)).is_none()) {
            Some(missing) => Err(format!("the argument '{}' is missing", text(missing.name))),
            None => Ok(arguments),
        }
    }

    fn read<'a>(&self, parameters: &'a [Parameter], word: &'a str) -> Result<(&'a Parameter, &'a str), String> {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let named = parameters.iter().find(|it| text(it.name) == name && (it.is_option() || value.is_some()));
        let Some(parameter) = named else {
            let next = parameters.iter().find(|it| !it.is_option() && self.get(text(it.name)).is_none());
            let next = next.filter(|_| !word.starts_with('-'));
            return next.map(|next| (next, word)).ok_or_else(|| format!("Unknown argument '{word}'"));
        };
        match (parameter.form, value) {
            (Form::Switch, None | Some("true")) => Ok((parameter, "true")),
            (Form::Switch, Some("false")) => Ok((parameter, "false")),
            (Form::Switch, Some(other)) => Err(format!("{name} must be true or false, not '{other}'")),
            (_, Some(value)) => Ok((parameter, value)),
            (_, None) => Err(format!("{name} needs a value, as in {name}=value")),
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|&(given, _)| given == name).map(|(_, value)| value)
    }

    pub fn is_on(&self, switch: &str) -> bool {
        self.get(switch) == Some("true")
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(name, value)| (*name, value.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<String, String> {
        let parameters = [(c"file", Form::Required), (c"-all", Form::Switch), (c"-gz", Form::Setting)];
        let parameters = parameters.map(|(name, form)| Parameter { name, help: c"", form });
        let arguments = Arguments::parse(&parameters, &split(line)?)?;
        Ok(arguments.iter().map(|(name, value)| format!("[{name} {value}]")).collect())
    }

    #[test]
    fn words_go_to_their_parameters() {
        assert_eq!(parse(" -all  \"it's é=1\" -gz='2'").unwrap(), "[-all true][file it's é=1][-gz 2]");
        assert_eq!(parse("file=-x -all=false").unwrap(), "[file -x][-all false]");
    }

    #[test]
    fn mistakes_are_named() {
        let mistakes = [
            ("", "'file' is missing"),
            ("a b", "Unknown argument 'b'"),
            ("-x", "Unknown argument '-x'"),
            ("a -gz", "-gz needs a value"),
            ("a -all=yes", "true or false"),
            ("a -all -all", "given twice"),
            ("'a", "not closed"),
        ];
        for (line, cause) in mistakes {
            assert!(parse(line).unwrap_err().contains(cause), "{line}");
        }
    }
}

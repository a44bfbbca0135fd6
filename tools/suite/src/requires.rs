//! The expressions of `@requires`. As in jtreg, every value is text.

use anyhow::{Context, Result, bail, ensure};
use regex_lite::Regex;

/// Which also bounds the depth of recursion.
const MAX_TOKENS: usize = 256;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 4] = [&["|"], &["&"], &["==", "!=", "~="], &["<", "<=", ">", ">="]];

/// Whether `expression` is true. `look_up` gives the value of a name.
pub fn holds(expression: &str, look_up: &dyn Fn(&str) -> Result<String>) -> Result<bool> {
    let token = Regex::new(r#""[^"]*"|[\w.]+|[=!~<>]=|\S"#)?;
    let mut tokens: Vec<_> = token.find_iter(expression).map(|token| token.as_str()).collect();
    ensure!(tokens.len() <= MAX_TOKENS, "more than {MAX_TOKENS} tokens");
    tokens.reverse();
    let mut parser = Parser { tokens, look_up };
    let value = parser.binary(0)?;
    match parser.tokens.pop() {
        Some(extra) => bail!("unexpected '{extra}'"),
        None => truth(&value),
    }
}

struct Parser<'a> {
    /// The next is the last.
    tokens: Vec<&'a str>,
    look_up: &'a dyn Fn(&str) -> Result<String>,
}

impl Parser<'_> {
    fn binary(&mut self, level: usize) -> Result<String> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.tokens.pop_if(|token| operators.contains(token)) {
            left = apply(operator, &left, &self.binary(level + 1)?)?.to_string();
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<String> {
        let token = self.tokens.pop().context("it ends too soon")?;
        match token.as_bytes() {
            b"!" => Ok((!truth(&self.operand()?)?).to_string()),
            b"(" => {
                let value = self.binary(0)?;
                ensure!(self.tokens.pop() == Some(")"), "')' is missing");
                Ok(value)
            }
            [b'"', .., b'"'] | [b'0'..=b'9', ..] | b"true" | b"false" | b"null" => Ok(token.trim_matches('"').into()),
            [first, ..] if first.is_ascii_alphabetic() => (self.look_up)(token),
            _ => bail!("unexpected '{token}'"),
        }
    }
}

fn apply(operator: &str, left: &str, right: &str) -> Result<bool> {
    Ok(match operator {
        "|" => truth(left)? | truth(right)?,
        "&" => truth(left)? & truth(right)?,
        "==" => left.eq_ignore_ascii_case(right),
        "!=" => !left.eq_ignore_ascii_case(right),
        "~=" => Regex::new(&format!("^(?:{right})$"))?.is_match(left),
        "<" => number(left)? < number(right)?,
        "<=" => number(left)? <= number(right)?,
        ">" => number(left)? > number(right)?,
        _ => number(left)? >= number(right)?,
    })
}

fn truth(value: &str) -> Result<bool> {
    value.parse().ok().with_context(|| format!("'{value}' is neither true nor false"))
}

/// Digits, and perhaps `k`, `m` or `g`.
fn number(value: &str) -> Result<u64> {
    let lower = value.to_ascii_lowercase();
    let suffixed = [('k', 10), ('m', 20), ('g', 30)].map(|(unit, shift)| Some((lower.strip_suffix(unit)?, shift)));
    let (digits, shift) = suffixed.into_iter().flatten().next().unwrap_or((&lower, 0));
    let number = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(1 << shift));
    number.with_context(|| format!("'{value}' is not a number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(expression: &str) -> Result<bool> {
        holds(expression, &|name| match name {
            "os.family" => Ok("linux".into()),
            "jdk.version.major" => Ok("17".into()),
            _ => bail!("unknown name '{name}'"),
        })
    }

    #[test]
    fn operators_bind_as_in_java() {
        assert!(evaluate(r#"os.family == "linux" & jdk.version.major >= 17"#).unwrap());
        assert!(evaluate("true | false & false").unwrap());
        assert!(!evaluate("(true | false) & !true").unwrap());
        assert!(evaluate(r#"os.family ~= "l.*" & !(os.family ~= "l") & 2k > 2000"#).unwrap());
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            ("", "it ends too soon"),
            ("(true", "')' is missing"),
            ("true true", "unexpected 'true'"),
            ("\"open", "unexpected '\"'"),
            ("os.family", "'linux' is neither true nor false"),
            ("os.family < 1", "'linux' is not a number"),
            ("os.colour", "unknown name 'os.colour'"),
            (&"(".repeat(10_000), "more than 256 tokens"),
        ];
        for (expression, message) in cases {
            assert_eq!(evaluate(expression).unwrap_err().to_string(), message);
        }
    }
}

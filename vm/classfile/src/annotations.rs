//! Just enough of annotations (JVMS 4.7.16) for the VM to find those that it acts on.

use crate::reader::{Reader, Truncated};

/// The `type_index` of each annotation in the body of a `RuntimeVisibleAnnotations`: the index of a descriptor such as
/// `Ljdk/internal/vm/annotation/Stable;`. The indices are unchecked, and a malformed annotation ends the list.
pub fn annotation_types(attribute: &[u8]) -> impl Iterator<Item = u16> {
    annotations_with_text(attribute).map(|(type_index, _)| type_index)
}

/// The same, each with the index of its first element's value if that is a string.
pub fn annotations_with_text(attribute: &[u8]) -> impl Iterator<Item = (u16, Option<u16>)> {
    let mut reader = Reader(attribute);
    let count = reader.u2().unwrap_or(0);
    (0..count).map_while(move |_| {
        let type_index = reader.u2().ok()?;
        let text = match *reader.0 {
            [0, 1..=255, _, _, b's', high, low, ..] => Some(u16::from_be_bytes([high, low])),
            _ => None,
        };
        skip_element_value_pairs(&mut reader).ok().map(|()| (type_index, text))
    })
}

/// Values still to be skipped at one level of nesting.
struct Level {
    remaining: u16,
    /// Whether each comes after a name, as in an annotation, or alone, as in an array.
    named: bool,
}

/// Does not recurse, because the input decides how deep the nesting is.
fn skip_element_value_pairs(reader: &mut Reader<'_>) -> Result<(), Truncated> {
    let mut level = Level { remaining: reader.u2()?, named: true };
    let mut outer = Vec::new();
    loop {
        if level.remaining == 0 {
            let Some(next) = outer.pop() else { return Ok(()) };
            level = next;
            continue;
        }
        level.remaining -= 1;
        if level.named {
            reader.u2()?;
        }
        match (reader.u1()?, reader.u2()?) {
            (b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c', _) => {}
            (b'e', _) => _ = reader.u2()?,
            (b'[', remaining) => outer.push(std::mem::replace(&mut level, Level { remaining, named: false })),
            (b'@', _) => outer.push(std::mem::replace(&mut level, Level { remaining: reader.u2()?, named: true })),
            _ => return Err(Truncated),
        }
    }
}

//! Just enough of annotations (JVMS 4.7.16) for the VM to find those that it acts on, and the constants that they name.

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
        let pairs = Level { remaining: reader.u2().ok()?, named: true };
        skip_values(&mut reader, pairs, &mut |_| {}).ok().map(|()| (type_index, text))
    })
}

/// The attributes that hold annotations or their values.
#[derive(Clone, Copy, Debug)]
pub enum AnnotationAttribute {
    Annotations,
    ParameterAnnotations,
    TypeAnnotations,
    AnnotationDefault,
}

impl AnnotationAttribute {
    /// Where the attribute's body has indices into the pool, each of two bytes. What is malformed ends the list.
    pub fn index_offsets(self, body: &[u8]) -> Vec<usize> {
        let mut offsets = Vec::new();
        let _ = self.skip(&mut Reader(body), &mut |left| offsets.push(body.len() - left));
        offsets
    }

    fn skip(self, reader: &mut Reader<'_>, note: &mut impl FnMut(usize)) -> Result<(), Truncated> {
        let lists = match self {
            Self::AnnotationDefault => return skip_values(reader, Level { remaining: 1, named: false }, note),
            Self::ParameterAnnotations => reader.u1()?,
            Self::Annotations | Self::TypeAnnotations => 1,
        };
        for _ in 0..lists {
            for _ in 0..reader.u2()? {
                if matches!(self, Self::TypeAnnotations) {
                    skip_target(reader)?;
                }
                skip_index(reader, note)?;
                let pairs = Level { remaining: reader.u2()?, named: true };
                skip_values(reader, pairs, note)?;
            }
        }
        Ok(())
    }
}

/// The `target_type`, `target_info` and `target_path` of a type annotation (JVMS 4.7.20).
fn skip_target(reader: &mut Reader<'_>) -> Result<(), Truncated> {
    let info_length = match reader.u1()? {
        0x13..=0x15 => 0,
        0x00 | 0x01 | 0x16 => 1,
        0x10..=0x12 | 0x17 | 0x42..=0x46 => 2,
        0x47..=0x4b => 3,
        0x40 | 0x41 => 6 * usize::from(reader.u2()?),
        _ => return Err(Truncated),
    };
    reader.bytes(info_length)?;
    let path_length = reader.u1()?;
    reader.bytes(2 * usize::from(path_length)).map(drop)
}

/// `note` is told how many bytes were left before the index.
fn skip_index(reader: &mut Reader<'_>, note: &mut impl FnMut(usize)) -> Result<(), Truncated> {
    let left = reader.0.len();
    reader.u2().map(|_| note(left))
}

/// Values still to be skipped at one level of nesting.
struct Level {
    remaining: u16,
    /// Whether each comes after a name, as in an annotation, or alone, as in an array.
    named: bool,
}

/// Does not recurse, because the input decides how deep the nesting is.
fn skip_values(reader: &mut Reader<'_>, mut level: Level, note: &mut impl FnMut(usize)) -> Result<(), Truncated> {
    let mut outer = Vec::new();
    loop {
        if level.remaining == 0 {
            let Some(next) = outer.pop() else { return Ok(()) };
            level = next;
            continue;
        }
        level.remaining -= 1;
        if level.named {
            skip_index(reader, note)?;
        }
        match reader.u1()? {
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' => skip_index(reader, note)?,
            b'e' => skip_index(reader, note).and_then(|()| skip_index(reader, note))?,
            b'[' => outer.push(std::mem::replace(&mut level, Level { remaining: reader.u2()?, named: false })),
            b'@' => {
                skip_index(reader, note)?;
                outer.push(std::mem::replace(&mut level, Level { remaining: reader.u2()?, named: true }));
            }
            _ => return Err(Truncated),
        }
    }
}

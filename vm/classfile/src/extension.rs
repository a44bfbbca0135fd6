//! Adding members to a class file, and changing the flags of its methods. No index or offset in it changes.

use std::ops::Range;

use crate::AccessFlags;
use crate::bytecode::op;

const POOL_COUNT: usize = 8;
const UTF8: u8 = 1;

/// A method is given a body that only returns, false if it is a `()Z`. It takes no arguments.
#[derive(Clone, Copy)]
pub struct NewMember<'a> {
    pub flags: u16,
    pub name: &'a str,
    pub descriptor: &'a str,
}

/// Where the fields or the methods lie, with their count, and where each starts.
struct Members {
    range: Range<usize>,
    starts: Vec<usize>,
}

/// A class file, taken apart as far as that needs.
pub struct Extensible<'a> {
    bytes: &'a [u8],
    /// By index into the pool. It is empty for other entries.
    texts: Vec<&'a [u8]>,
    pool_end: usize,
    fields: Members,
    methods: Members,
}

fn number_at(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    Some(bytes.get(at..at + size)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

impl Members {
    fn at(bytes: &[u8], start: usize) -> Option<Self> {
        let (mut starts, mut at) = (Vec::new(), start + 2);
        for _ in 0..number_at(bytes, start, 2)? {
            starts.push(at);
            let attributes = number_at(bytes, at + 6, 2)?;
            at = (0..attributes).try_fold(at + 8, |at, _| Some(at + 6 + number_at(bytes, at + 2, 4)?))?;
        }
        (at <= bytes.len()).then_some(Self { range: start..at, starts })
    }
}

impl<'a> Extensible<'a> {
    /// `None` if the file is malformed.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let (mut texts, mut at) = (vec![&bytes[..0]], POOL_COUNT + 2);
        while texts.len() < number_at(bytes, POOL_COUNT, 2)? {
            let (size, slots) = match *bytes.get(at)? {
                UTF8 => (2 + number_at(bytes, at + 1, 2)?, 1),
                7 | 8 | 16 | 19 | 20 => (2, 1),
                15 => (3, 1),
                5 | 6 => (8, 2),
                _ => (4, 1),
            };
            let text = if bytes[at] == UTF8 { bytes.get(at + 3..at + 1 + size)? } else { &[] };
            texts.extend(std::iter::repeat_n(text, slots));
            at += 1 + size;
        }
        let fields = Members::at(bytes, at + 8 + 2 * number_at(bytes, at + 6, 2)?)?;
        let methods = Members::at(bytes, fields.range.end)?;
        Some(Self { bytes, texts, pool_end: at, fields, methods })
    }

    fn find(&self, members: &Members, wanted: NewMember) -> Option<usize> {
        let text = |at| self.texts.get(number_at(self.bytes, at, 2)?).copied();
        let names = [wanted.name, wanted.descriptor].map(|text| Some(text.as_bytes()));
        members.starts.iter().copied().find(|start| [text(start + 2), text(start + 4)] == names)
    }

    /// The file in which these methods are not final.
    pub fn with_overridable(&self, methods: &[NewMember]) -> Vec<u8> {
        let mut bytes = self.bytes.to_vec();
        for start in methods.iter().filter_map(|&method| self.find(&self.methods, method)) {
            bytes[start + 1] &= !AccessFlags::FINAL as u8;
        }
        bytes
    }

    /// The file with those of the members that it lacks. `None` if it has no room for them.
    pub fn with_members(&self, fields: &[NewMember], methods: &[NewMember]) -> Option<Vec<u8>> {
        let (mut constants, mut count) = (Vec::new(), u16::try_from(self.texts.len()).ok()?);
        let mut add_text = |text: &str| {
            constants.extend([&[UTF8][..], &(text.len() as u16).to_be_bytes(), text.as_bytes()].concat());
            count = count.checked_add(1)?;
            Some(count - 1)
        };
        let mut extend = |members: &Members, wanted: &[NewMember]| {
            let missing: Vec<_> = wanted.iter().filter(|&&member| self.find(members, member).is_none()).collect();
            let total = u16::try_from(members.starts.len() + missing.len()).ok()?;
            let mut out = [&total.to_be_bytes(), &self.bytes[members.range.start + 2..members.range.end]].concat();
            for member in missing {
                let is_method = member.descriptor.starts_with('(');
                let head = [member.flags, add_text(member.name)?, add_text(member.descriptor)?, is_method.into()];
                out.extend(head.iter().flat_map(|word| word.to_be_bytes()));
                if is_method {
                    out.extend(add_text("Code")?.to_be_bytes());
                    out.extend(code_attribute(member.descriptor));
                }
            }
            Some(out)
        };
        let (fields, methods) = (extend(&self.fields, fields)?, extend(&self.methods, methods)?);
        let (head, pool) = (&self.bytes[..POOL_COUNT], &self.bytes[POOL_COUNT + 2..self.pool_end]);
        let (middle, tail) =
            (&self.bytes[self.pool_end..self.fields.range.start], &self.bytes[self.methods.range.end..]);
        Some([head, &count.to_be_bytes(), pool, &constants, middle, &fields, &methods, tail].concat())
    }
}

/// From its length on.
fn code_attribute(descriptor: &str) -> Vec<u8> {
    const STACK_AND_LOCALS: [u8; 4] = [0, 1, 0, 1];
    const NO_HANDLERS_OR_ATTRIBUTES: [u8; 4] = [0; 4];
    let code: &[u8] = if descriptor == "()Z" { &[op::ICONST_0, op::IRETURN] } else { &[op::RETURN] };
    let body = [&STACK_AND_LOCALS, &(code.len() as u32).to_be_bytes(), code, &NO_HANDLERS_OR_ATTRIBUTES].concat();
    [&(body.len() as u32).to_be_bytes()[..], &body].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIELD: NewMember = NewMember { flags: 0, name: "count", descriptor: "J" };
    const METHOD: NewMember = NewMember { flags: AccessFlags::FINAL, name: "isSet", descriptor: "()Z" };

    fn empty_class() -> Vec<u8> {
        let pool = b"\x00\x05\x01\x00\x01A\x07\x00\x01\x01\x00\x10java/lang/Object\x07\x00\x03";
        [&b"\xca\xfe\xba\xbe\x00\x00\x00\x3d"[..], pool, &[0, 0x20, 0, 2, 0, 4], &[0; 8]].concat()
    }

    #[test]
    fn members_are_added_once() {
        let extend = |bytes: &[u8]| Extensible::new(bytes).unwrap().with_members(&[FIELD], &[METHOD]).unwrap();
        let extended = extend(&empty_class());
        assert_eq!(extend(&extended), extended);
        let overridable = Extensible::new(&extended).unwrap().with_overridable(&[METHOD]);
        let file = Extensible::new(&overridable).unwrap();
        assert!(file.find(&file.fields, FIELD).is_some());
        assert_eq!(number_at(&overridable, file.find(&file.methods, METHOD).unwrap(), 2), Some(0));
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let whole = Extensible::new(&empty_class()).unwrap().with_members(&[FIELD], &[METHOD]).unwrap();
        assert!((0..whole.len() - 2).all(|length| Extensible::new(&whole[..length]).is_none()));
    }
}

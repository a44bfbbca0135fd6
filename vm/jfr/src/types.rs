//! The types that the JDK expects its VM to write. Their ids and fields differ between releases, so they are read from
//! the JDK's own list.

use foldhash::HashMap;

/// What the entries of the list have, beyond those of the oldest release.
#[derive(Clone, Copy, Default)]
pub struct TypeFormat {
    pub has_internal_flag: bool,
    pub has_level: bool,
}

pub(crate) struct FieldType {
    pub name: String,
    pub type_name: String,
    /// Whether it holds a key into the constant pool of its type.
    pub is_key: bool,
    pub is_array: bool,
}

/// Every event starts with its time. The three flags say what follows that, before `fields`.
#[derive(Default)]
pub(crate) struct Type {
    pub id: u64,
    pub has_duration: bool,
    pub has_thread: bool,
    pub has_stack_trace: bool,
    pub fields: Vec<FieldType>,
}

pub struct Types(HashMap<String, Type>);

impl Types {
    /// Reads the list, which is in the format of `DataInput`. `None` if it is malformed.
    pub fn parse(bytes: &[u8], format: TypeFormat) -> Option<Self> {
        let mut input = Input(bytes);
        let types = (0..input.count()?).map(|_| input.named_type(format)).collect::<Option<_>>()?;
        input.0.is_empty().then_some(Self(types))
    }

    pub fn id_of(&self, name: &str) -> Option<u64> {
        self.get(name).map(|found| found.id)
    }

    pub(crate) fn insert(&mut self, name: &str, added: Type) {
        self.0.insert(name.into(), added);
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Type> {
        self.0.get(name)
    }
}

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn count(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_be_bytes)
    }

    fn flag(&mut self) -> Option<bool> {
        self.bytes().map(|[byte]| byte != 0)
    }

    fn text(&mut self) -> Option<String> {
        let length = u16::from_be_bytes(self.bytes()?);
        Some(String::from_utf8_lossy(self.0.split_off(..usize::from(length))?).into_owned())
    }

    fn field(&mut self) -> Option<FieldType> {
        let (name, type_name, _label, _description) = (self.text()?, self.text()?, self.text()?, self.text()?);
        let (is_key, is_array, _is_unsigned) = (self.flag()?, self.flag()?, self.flag()?);
        let (_annotations, _transition, _relation) = (self.text()?, self.text()?, self.text()?);
        let _is_experimental = self.flag()?;
        Some(FieldType { name, type_name, is_key, is_array })
    }

    fn named_type(&mut self, format: TypeFormat) -> Option<(String, Type)> {
        let fields = (0..self.count()?).map(|_| self.field()).collect::<Option<_>>()?;
        let (name, _label, _description, _category) = (self.text()?, self.text()?, self.text()?, self.text()?);
        let (has_thread, has_stack_trace, has_start) = (self.flag()?, self.flag()?, self.flag()?);
        let is_periodic = !self.text()?.is_empty();
        let (has_cutoff, _has_throttle) = (self.flag()?, self.flag()?);
        if format.has_level {
            self.text()?;
        }
        let _is_experimental = self.flag()?;
        if format.has_internal_flag {
            self.flag()?;
        }
        let id = u64::from_be_bytes(self.bytes()?);
        let (_is_event, _is_relation) = (self.flag()?, self.flag()?);
        let has_duration = has_start && !is_periodic || has_cutoff;
        Some((name, Type { id, has_duration, has_thread, has_stack_trace: has_stack_trace && !is_periodic, fields }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_only_if_it_is_whole() {
        let mut list = vec![0, 0, 0, 1, 0, 0, 0, 0, 0, 1, b'A', 0, 0, 0, 0, 0, 0];
        list.extend([1, 0, 1, 0, 0, 0, 0, 0]);
        list.extend(7u64.to_be_bytes());
        list.extend([1, 0]);
        let types = Types::parse(&list, TypeFormat::default()).unwrap();
        let found = types.get("A").unwrap();
        assert_eq!((found.id, found.has_duration, found.has_thread, found.has_stack_trace), (7, true, true, false));
        for length in 0..list.len() {
            assert!(Types::parse(&list[..length], TypeFormat::default()).is_none());
        }
    }
}

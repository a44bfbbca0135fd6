//! Classes with one method, written as bytes, for code that no compiler would produce.

/// Indices of the constant pool that every program has.
pub mod constant {
    pub const OBJECT: u8 = 4;
    pub const STRING: u8 = 9;
    pub const OBJECT_INIT: u8 = 13;
    pub const OBJECT_CLONE: u8 = 17;
}

#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub version: u16,
    pub descriptor: &'a str,
    pub code: &'a [u8],
    /// Start, end, handler and catch type.
    pub handlers: &'a [[u16; 4]],
}

impl Program<'_> {
    /// The class `Case`, whose static method `run` has the code, four locals and four stack slots.
    pub fn assemble(&self) -> Vec<u8> {
        let utf8 = |text: &str| [&[1][..], &words(&[text.len() as u16]), text.as_bytes()].concat();
        let entry = |tag: u8, indices: &[u16]| [vec![tag], words(indices)].concat();
        let pool = [
            utf8("Case"),
            entry(7, &[1]),
            utf8("java/lang/Object"),
            entry(7, &[3]),
            utf8("run"),
            utf8(self.descriptor),
            utf8("Code"),
            utf8("java/lang/String"),
            entry(7, &[8]),
            utf8("<init>"),
            utf8("()V"),
            entry(12, &[10, 11]),
            entry(10, &[4, 12]),
            utf8("clone"),
            utf8("()Ljava/lang/Object;"),
            entry(12, &[14, 15]),
            entry(10, &[4, 16]),
        ];
        let code = [
            words(&[4, 4, 0, self.code.len() as u16]),
            self.code.to_vec(),
            words(&[self.handlers.len() as u16]),
            words(self.handlers.as_flattened()),
            words(&[0]),
        ]
        .concat();

        let header = words(&[0xCAFE, 0xBABE, 0, self.version, pool.len() as u16 + 1]);
        let class = words(&[0x21, 2, 4, 0, 0]);
        let method = words(&[1, 0x09, 5, 6, 1, 7, 0, code.len() as u16]);
        [header, pool.concat(), class, method, code, words(&[0])].concat()
    }
}

fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

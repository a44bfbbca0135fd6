//! Views of the operands of `tableswitch` and `lookupswitch`. Targets are bcis, not offsets.

type Word = [u8; 4];

/// The words that follow the padding of the switch at `bci`, and where they start.
fn aligned_words(code: &[u8], bci: u32) -> Option<(&[Word], u32)> {
    let start = bci.checked_add(4)? & !3;
    Some((code.get(start as usize..)?.as_chunks().0, start))
}

fn target(bci: u32, offset: Word) -> u32 {
    bci.wrapping_add_signed(i32::from_be_bytes(offset))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableSwitch<'a> {
    bci: u32,
    /// `default`, `low`, `high`, and at least one offset.
    words: &'a [Word],
}

impl<'a> TableSwitch<'a> {
    pub(super) fn decode(code: &'a [u8], bci: u32) -> Option<(Self, u32)> {
        let (words, start) = aligned_words(code, bci)?;
        let &[_, low, high] = words.first_chunk()?;
        let span = usize::try_from(i64::from(i32::from_be_bytes(high)) - i64::from(i32::from_be_bytes(low))).ok()?;
        let words = words.get(..span + 4)?;
        Some((Self { bci, words }, start + 4 * words.len() as u32))
    }

    pub fn default(self) -> u32 {
        target(self.bci, self.words[0])
    }

    pub fn low(self) -> i32 {
        i32::from_be_bytes(self.words[1])
    }

    pub fn high(self) -> i32 {
        i32::from_be_bytes(self.words[2])
    }

    /// The targets of the keys from `low` to `high`.
    pub fn targets(self) -> impl ExactSizeIterator<Item = u32> + DoubleEndedIterator + Clone {
        self.words[3..].iter().map(move |&offset| target(self.bci, offset))
    }

    /// `(key, target)` in order of key.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u32)> + Clone {
        self.targets().enumerate().map(move |(index, target)| (self.low() + index as i32, target))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LookupSwitch<'a> {
    bci: u32,
    /// `default`, `npairs`, and the pairs.
    words: &'a [Word],
}

impl<'a> LookupSwitch<'a> {
    pub(super) fn decode(code: &'a [u8], bci: u32) -> Option<(Self, u32)> {
        let (words, start) = aligned_words(code, bci)?;
        let pairs = usize::try_from(i32::from_be_bytes(*words.get(1)?)).ok()?;
        let words = words.get(..2 + 2 * pairs)?;
        Some((Self { bci, words }, start + 4 * words.len() as u32))
    }

    pub fn default(self) -> u32 {
        target(self.bci, self.words[0])
    }

    /// `(key, target)`, in order of key if the code is verified.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u32)> + Clone {
        let pairs = self.words[2..].as_chunks().0;
        pairs.iter().map(move |&[key, offset]| (i32::from_be_bytes(key), target(self.bci, offset)))
    }
}

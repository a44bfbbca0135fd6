//! A set of small integers.

/// Grows as members are added.
#[derive(Clone, Debug, Default)]
pub struct BitSet {
    words: Vec<u64>,
}

impl BitSet {
    /// An empty set that takes members below `limit` without growing.
    pub fn with_limit(limit: usize) -> Self {
        Self { words: vec![0; limit.div_ceil(64)] }
    }

    #[inline]
    pub fn contains(&self, member: usize) -> bool {
        self.words.get(member / 64).is_some_and(|word| word >> (member % 64) & 1 != 0)
    }

    #[inline]
    pub fn insert(&mut self, member: usize) {
        self.grow(member / 64 + 1);
        self.words[member / 64] |= 1 << (member % 64);
    }

    #[inline]
    pub fn remove(&mut self, member: usize) {
        if let Some(word) = self.words.get_mut(member / 64) {
            *word &= !(1 << (member % 64));
        }
    }

    /// Adds the members of `other`, and tells whether any was new.
    pub fn union_with(&mut self, other: &Self) -> bool {
        self.grow(other.words.len());
        let mut added = 0;
        for (word, other) in self.words.iter_mut().zip(&other.words) {
            added |= other & !*word;
            *word |= other;
        }
        added != 0
    }

    /// The members in increasing order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.words.iter().enumerate().flat_map(|(index, &word)| {
            let mut rest = word;
            std::iter::from_fn(move || {
                let bit = (rest != 0).then(|| rest.trailing_zeros())?;
                rest &= rest - 1;
                Some(index * 64 + bit as usize)
            })
        })
    }

    #[inline]
    fn grow(&mut self, words: usize) {
        if self.words.len() < words {
            self.words.resize(words, 0);
        }
    }
}

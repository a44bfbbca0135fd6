//! A bound on memory. A few bytes of a recording can refer to a long constant, so the file's size is not one.

use std::cell::Cell;

use anyhow::{Result, ensure};

const LIMIT_MIB: usize = 512;
/// About what an entry of a list or a table takes, without its text.
const ENTRY: usize = 64;

#[derive(Default)]
pub struct Budget {
    /// The bytes that are kept for the page.
    kept: Cell<usize>,
    /// Those that are freed with the current chunk.
    cached: Cell<usize>,
}

impl Budget {
    /// Counts an entry with this much text, here and in the next.
    pub fn keep(&self, text_size: usize) -> Result<()> {
        self.charge(&self.kept, text_size)
    }

    pub fn cache(&self, text_size: usize) -> Result<()> {
        self.charge(&self.cached, text_size)
    }

    pub fn end_chunk(&self) {
        self.cached.set(0);
    }

    fn charge(&self, account: &Cell<usize>, text_size: usize) -> Result<()> {
        account.update(|spent| spent + ENTRY + text_size);
        ensure!(
            self.kept.get() + self.cached.get() <= LIMIT_MIB << 20,
            "the events up to here take more than {LIMIT_MIB} MiB; `jfr disassemble` splits a recording"
        );
        Ok(())
    }
}

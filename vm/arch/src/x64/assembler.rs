//! The buffer, its labels, and data.

/// A place in the code. It may be used before it is bound, and belongs to the assembler that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

/// How a label's offset is written into the code once it is known.
#[derive(Clone, Copy, Debug)]
pub(super) enum LabelUse {
    /// One byte: the distance from the end of the field.
    Rel8,
    /// Four bytes: the distance from the end of the field, plus `addend`.
    Rel32 { addend: i32 },
    /// Four bytes: the distance from another label.
    Difference { base: Label },
}

#[derive(Clone, Copy, Debug)]
struct LabelFixup {
    at: u32,
    label: Label,
    kind: LabelUse,
}

/// A 32-bit displacement to an absolute address, which can be filled in only when the code has a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExternalFixup {
    /// Where the four bytes start. They are the last of their instruction.
    pub offset: u32,
    pub target: u64,
}

impl ExternalFixup {
    /// The value of the four bytes for code that starts at `address`, or `None` if the target is out of reach.
    pub fn displacement(self, address: u64) -> Option<i32> {
        let next_instruction = address + u64::from(self.offset) + 4;
        i32::try_from(self.target.wrapping_sub(next_instruction) as i64).ok()
    }
}

/// Finished code, with every label resolved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub fixups: Vec<ExternalFixup>,
}

impl Assembled {
    /// Fills in the fix-ups for code that will run at `address`. The error is the first one that is out of reach.
    pub fn relocate(&mut self, address: u64) -> Result<(), ExternalFixup> {
        for &fixup in &self.fixups {
            let displacement = fixup.displacement(address).ok_or(fixup)?;
            self.bytes[fixup.offset as usize..][..4].copy_from_slice(&displacement.to_le_bytes());
        }
        Ok(())
    }
}

/// Turns instructions into bytes. Nothing moves once it is emitted, so an offset is final as soon as it is known.
#[derive(Debug, Default)]
pub struct Assembler {
    bytes: Vec<u8>,
    labels: Vec<Option<u32>>,
    label_fixups: Vec<LabelFixup>,
    external_fixups: Vec<ExternalFixup>,
    vector_keeper: Option<VectorKeeper>,
}

/// Subroutines for code that keeps vectors in registers, since a slow path preserves only the low 64 bits of each.
#[derive(Clone, Copy, Debug)]
pub struct VectorKeeper {
    pub save: Label,
    pub restore: Label,
}

/// The no-operation instructions that both Intel and AMD recommend, by length.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0x00],
    &[0x0F, 0x1F, 0x40, 0x00],
    &[0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00],
    &[0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

impl Assembler {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ..Self::default() }
    }

    /// From now on, the upper bits of vector registers last through slow paths and [`Self::vzeroupper`].
    pub fn keep_vectors(&mut self, keeper: VectorKeeper) {
        self.vector_keeper = Some(keeper);
    }

    #[inline]
    pub fn vector_keeper(&self) -> Option<VectorKeeper> {
        self.vector_keeper
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    /// Puts `label` at the next instruction.
    #[inline]
    pub fn bind(&mut self, label: Label) {
        let offset = self.offset();
        let previous = self.labels[label.0 as usize].replace(offset);
        assert!(previous.is_none(), "{label:?} is bound twice");
    }

    /// A new label at the next instruction.
    #[inline]
    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.bind(label);
        label
    }

    /// Where `label` is bound, if it is.
    #[inline]
    pub fn label_offset(&self, label: Label) -> Option<u32> {
        self.labels[label.0 as usize]
    }

    /// Resolves the labels. Panics if one is used but not bound, or is too far for a short jump.
    pub fn finish(self) -> Assembled {
        let Self { mut bytes, labels, label_fixups, external_fixups, .. } = self;
        let offset_of =
            |label: Label| labels[label.0 as usize].unwrap_or_else(|| panic!("{label:?} is never bound")) as i32;

        for LabelFixup { at, label, kind } in label_fixups {
            let distance = offset_of(label) - at as i32;
            let field = &mut bytes[at as usize..];
            let value = match kind {
                LabelUse::Rel8 => {
                    let short = i8::try_from(distance - 1);
                    field[0] = short.unwrap_or_else(|_| panic!("{label:?} is too far for a short jump")) as u8;
                    continue;
                }
                LabelUse::Rel32 { addend } => distance - 4 + addend,
                LabelUse::Difference { base } => offset_of(label) - offset_of(base),
            };
            field[..4].copy_from_slice(&value.to_le_bytes());
        }
        Assembled { bytes, fixups: external_fixups }
    }

    #[inline]
    pub fn emit_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn emit_u8(&mut self, value: u8) {
        self.bytes.push(value);
    }

    #[inline]
    pub fn emit_u16(&mut self, value: u16) {
        self.emit_bytes(&value.to_le_bytes());
    }

    #[inline]
    pub fn emit_u32(&mut self, value: u32) {
        self.emit_bytes(&value.to_le_bytes());
    }

    #[inline]
    pub fn emit_u64(&mut self, value: u64) {
        self.emit_bytes(&value.to_le_bytes());
    }

    /// Four bytes that hold `target - base`, with sign.
    pub fn jump_table_entry(&mut self, target: Label, base: Label) {
        self.emit_label(target, LabelUse::Difference { base });
    }

    /// Fills `length` bytes with as few no-operation instructions as possible.
    pub fn nop(&mut self, length: u32) {
        let mut left = length as usize;
        while left > 0 {
            let nop = NOPS[left.min(NOPS.len()) - 1];
            self.emit_bytes(nop);
            left -= nop.len();
        }
    }

    /// Pads with no-operation instructions up to a multiple of `alignment`, counted from the start of the code.
    pub fn align(&mut self, alignment: u32) {
        self.nop(self.offset().next_multiple_of(alignment) - self.offset());
    }

    #[inline]
    pub(super) fn emit_label(&mut self, label: Label, kind: LabelUse) {
        self.label_fixups.push(LabelFixup { at: self.offset(), label, kind });
        match kind {
            LabelUse::Rel8 => self.emit_u8(0),
            LabelUse::Rel32 { .. } | LabelUse::Difference { .. } => self.emit_u32(0),
        }
    }

    #[inline]
    pub(super) fn emit_external(&mut self, target: u64) {
        self.external_fixups.push(ExternalFixup { offset: self.offset(), target });
        self.emit_u32(0);
    }
}

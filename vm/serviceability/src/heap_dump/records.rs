//! The framing of HPROF 1.0.2: records with a tag and a length, of which segments hold the entries about the heap.

use std::io::{self, BufWriter, Write};
use std::time::SystemTime;

use bromo_layout::object::REFERENCE_SHIFT;
use bromo_layout::{BasicType, Bytes, Symbol};

/// A segment is written out when it has grown to this.
const SEGMENT_SIZE: Bytes = Bytes::mib(1);

#[derive(Clone, Copy)]
pub(super) enum Record {
    Text = 0x01,
    LoadedClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1c,
    End = 0x2c,
}

#[derive(Clone, Copy)]
pub(super) enum Entry {
    GlobalRoot = 0x01,
    LocalRoot = 0x02,
    FrameRoot = 0x03,
    ClassRoot = 0x05,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ObjectArray = 0x22,
    PrimitiveArray = 0x23,
}

/// Names an object by its address, from which analysers can tell that references are compressed; or a text or a frame.
#[derive(Clone, Copy)]
pub(super) struct Id(pub u64);

impl Id {
    pub const NONE: Self = Self(0);

    /// An object's is its address. `reference` is as generated code has it.
    pub fn of(reference: u32) -> Self {
        Self(u64::from(reference) << REFERENCE_SHIFT)
    }
}

impl From<Symbol> for Id {
    fn from(symbol: Symbol) -> Self {
        Self(symbol.0.bits().into())
    }
}

/// The bytes that a value takes in a dump.
pub(super) fn size_of_value(basic_type: BasicType) -> usize {
    if basic_type == BasicType::Reference { size_of::<Id>() } else { 1 << bromo_layout::object::size_shift(basic_type) }
}

/// Big-endian data.
#[derive(Default)]
pub(super) struct Body(pub Vec<u8>);

impl Body {
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    pub fn id(&mut self, id: impl Into<Id>) -> &mut Self {
        self.bytes(&id.into().0.to_be_bytes())
    }

    pub fn basic_type(&mut self, basic_type: BasicType) -> &mut Self {
        let code = match basic_type {
            BasicType::Reference | BasicType::Void => 2,
            BasicType::Boolean => 4,
            BasicType::Char => 5,
            BasicType::Float => 6,
            BasicType::Double => 7,
            BasicType::Byte => 8,
            BasicType::Short => 9,
            BasicType::Int => 10,
            BasicType::Long => 11,
        };
        self.bytes(&[code])
    }
}

pub(super) struct Writer<'a> {
    output: BufWriter<&'a mut dyn Write>,
    segment: Body,
}

impl<'a> Writer<'a> {
    pub fn new(output: &'a mut dyn Write) -> io::Result<Self> {
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let mut output = BufWriter::new(output);
        output.write_all(b"JAVA PROFILE 1.0.2\0")?;
        output.write_all(&Body::default().u32(size_of::<Id>() as u32).bytes(&millis.to_be_bytes()).0)?;
        Ok(Self { output, segment: Body::default() })
    }

    fn header(&mut self, tag: Record, length: usize) -> io::Result<()> {
        let (time, length) = (0, u32::try_from(length).map_err(io::Error::other)?);
        self.output.write_all(&Body::default().bytes(&[tag as u8]).u32(time).u32(length).0)
    }

    pub fn record(&mut self, tag: Record, body: &Body) -> io::Result<()> {
        self.header(tag, body.0.len())?;
        self.output.write_all(&body.0)
    }

    /// Ends the segment, with `more` bytes to follow what it has.
    fn end_segment(&mut self, more: usize) -> io::Result<()> {
        self.header(Record::Segment, self.segment.0.len() + more)?;
        self.output.write_all(&self.segment.0)?;
        self.segment.0.clear();
        Ok(())
    }

    /// Begins an entry, which the caller completes.
    pub fn entry(&mut self, tag: Entry) -> io::Result<&mut Body> {
        if self.segment.0.len() >= SEGMENT_SIZE.0 {
            self.end_segment(0)?;
        }
        Ok(self.segment.bytes(&[tag as u8]))
    }

    /// How many elements of an array a segment's 32-bit length has room for.
    pub fn most_elements(basic_type: BasicType) -> usize {
        (u32::MAX as usize - 2 * SEGMENT_SIZE.0) / size_of_value(basic_type)
    }

    /// Completes an entry with an array's elements. Those of a large one are not held in memory.
    pub fn elements<const SIZE: usize>(
        &mut self,
        mut items: impl ExactSizeIterator<Item = [u8; SIZE]>,
    ) -> io::Result<()> {
        if items.len() * SIZE < SEGMENT_SIZE.0 {
            self.segment.0.extend(items.flatten());
            return Ok(());
        }
        self.end_segment(items.len() * SIZE)?;
        while items.len() > 0 {
            self.segment.0.extend(items.by_ref().take(SEGMENT_SIZE.0 / SIZE).flatten());
            self.output.write_all(&self.segment.0)?;
            self.segment.0.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        if !self.segment.0.is_empty() {
            self.end_segment(0)?;
        }
        self.header(Record::End, 0)?;
        self.output.flush()
    }
}

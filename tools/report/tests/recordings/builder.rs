//! Builds chunks whose types are small versions of the JDK's.

pub const HEADER_SIZE: usize = 68;
/// The clock ticks in milliseconds, and shows this at the start of each chunk.
pub const START_TICKS: u64 = 5000;

/// A field is `name:type`, with `*` before the type for a key and `[` for an array. The ids count from 2.
const TYPES: &[(&str, &str)] = &[
    ("boolean", ""),
    ("int", ""),
    ("long", ""),
    ("java.lang.String", ""),
    ("Symbol", "string:java.lang.String"),
    ("Class", "name:*Symbol"),
    ("Method", "type:*Class name:*Symbol descriptor:*Symbol hidden:boolean"),
    ("Frame", "lineNumber:int method:*Method"),
    ("StackTrace", "truncated:boolean frames:[Frame"),
    ("Space", "committedSize:long"),
    ("Callee", "type:java.lang.String name:java.lang.String descriptor:java.lang.String"),
    ("Empty", ""),
    ("Hollow", "parts:[Empty"),
    ("Endless", "itself:Endless"),
    ("jdk.ExecutionSample", "startTime:long stackTrace:*StackTrace"),
    ("jdk.ObjectAllocationSample", "startTime:long stackTrace:*StackTrace objectClass:*Class weight:long"),
    ("jdk.GarbageCollection", "startTime:long gcId:int name:*Symbol cause:*Symbol"),
    ("jdk.G1GarbageCollection", "startTime:long gcId:int type:*Symbol"),
    ("jdk.GCPhasePause", "startTime:long duration:long gcId:int name:java.lang.String"),
    ("jdk.GCHeapSummary", "startTime:long gcId:int when:*Symbol heapSpace:Space heapUsed:long"),
    (
        "jdk.Compilation",
        "startTime:long duration:long compileId:int method:*Method compileLevel:int succeded:boolean isOsr:boolean \
         codeSize:long",
    ),
    (
        "jdk.CompilerInlining",
        "startTime:long compileId:int caller:*Method callee:Callee succeeded:boolean message:java.lang.String bci:int",
    ),
    (
        "jdk.Deoptimization",
        "startTime:long compileId:int method:*Method lineNumber:int bci:int reason:*Symbol action:*Symbol",
    ),
    ("jdk.JVMInformation", "startTime:long javaArguments:java.lang.String"),
    ("jdk.DataLoss", "startTime:long amount:long"),
    (
        "bromo.DirectorDecision",
        "startTime:long rule:java.lang.String reason:java.lang.String outcome:java.lang.String facts:java.lang.String",
    ),
];

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Int(u64),
    Text(&'a str),
}

use Part::{Int, Text};

fn type_id(name: &str) -> u64 {
    TYPES.iter().position(|&(known, _)| known == name).unwrap() as u64 + 2
}

fn encode(parts: &[Part]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &part in parts {
        match part {
            Int(mut value) => {
                assert!(value < 1 << 56, "the ninth byte is not written");
                while value >= 0x80 {
                    bytes.push(value as u8 | 0x80);
                    value >>= 7;
                }
                bytes.push(value as u8);
            }
            Text(text) => {
                bytes.extend(encode(&[Int(3), Int(text.len() as u64)]));
                bytes.extend(text.as_bytes());
            }
        }
    }
    bytes
}

/// Its size is padded to four bytes.
fn record(body: &[u8]) -> Vec<u8> {
    let size = body.len() + 4;
    [&[size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8 | 0x80, (size >> 21) as u8], body].concat()
}

#[derive(Default)]
struct Metadata {
    strings: Vec<String>,
    elements: Vec<Part<'static>>,
}

impl Metadata {
    fn string(&mut self, text: &str) {
        if !self.strings.iter().any(|known| known == text) {
            self.strings.push(text.into());
        }
        self.elements.push(Int(self.strings.iter().position(|known| known == text).unwrap() as u64));
    }

    /// Its children must follow.
    fn element(&mut self, name: &str, attributes: &[(&str, &str)], children: usize) {
        self.string(name);
        self.elements.push(Int(attributes.len() as u64));
        for (key, value) in attributes {
            self.string(key);
            self.string(value);
        }
        self.elements.push(Int(children as u64));
    }

    fn field(&mut self, declaration: &str) {
        let (name, of) = declaration.split_once(':').unwrap();
        let id = type_id(of.trim_start_matches(['*', '['])).to_string();
        let mut attributes = vec![("name", name), ("class", &id)];
        attributes.extend(of.starts_with('*').then_some(("constantPool", "true")));
        attributes.extend(of.starts_with('[').then_some(("dimension", "1")));
        self.element("field", &attributes, 0);
    }

    fn record() -> Vec<u8> {
        let mut metadata = Self::default();
        metadata.element("root", &[], 1);
        metadata.element("metadata", &[], TYPES.len());
        for (name, fields) in TYPES {
            let id = type_id(name).to_string();
            metadata.element("class", &[("name", name), ("id", &id)], fields.split_whitespace().count());
            fields.split_whitespace().for_each(|field| metadata.field(field));
        }
        let start = [0, 0, 0, 0, metadata.strings.len() as u64].map(Int);
        let strings: Vec<_> = metadata.strings.iter().map(|string| Text(string)).collect();
        record(&encode(&[&start[..], &strings, &metadata.elements].concat()))
    }
}

/// Its keys count from 1, so the same key means something else in the next chunk.
#[derive(Default)]
pub struct Chunk {
    events: Vec<u8>,
    checkpoints: Vec<u8>,
    last_key: u64,
}

impl Chunk {
    pub fn event(&mut self, name: &str, millis: u64, fields: &[Part]) {
        let start = [Int(type_id(name)), Int(START_TICKS + millis)];
        self.events.extend(record(&encode(&[&start, fields].concat())));
    }

    /// Returns its key.
    pub fn constant(&mut self, type_name: &str, fields: &[Part]) -> Part<'static> {
        self.last_key += 1;
        let start = [1, 0, 0, 0, 0, 1, type_id(type_name), 1, self.last_key].map(Int);
        self.checkpoints.extend(record(&encode(&[&start, fields].concat())));
        Int(self.last_key)
    }

    pub fn symbol(&mut self, text: &str) -> Part<'static> {
        self.constant("Symbol", &[Text(text)])
    }

    pub fn class(&mut self, name: &str) -> Part<'static> {
        let name = self.symbol(name);
        self.constant("Class", &[name])
    }

    /// `name` is `class::method`. A method named `hidden` is hidden.
    pub fn method(&mut self, name: &str) -> Part<'static> {
        let (class, name) = name.split_once("::").unwrap();
        let fields = [self.class(class), self.symbol(name), self.symbol("()V"), Int((name == "hidden").into())];
        self.constant("Method", &fields)
    }

    /// `methods` has the oldest frame first.
    pub fn trace(&mut self, methods: &[&str], is_truncated: bool) -> Part<'static> {
        let mut fields = vec![Int(is_truncated.into()), Int(methods.len() as u64)];
        for name in methods.iter().rev() {
            fields.extend([Int(1), self.method(name)]);
        }
        self.constant("StackTrace", &fields)
    }

    /// It lasts a second, from that many seconds after 1970.
    pub fn bytes(&self, start_seconds: u64) -> Vec<u8> {
        const SECOND: u64 = 1_000_000_000;
        let (records, metadata) = ([&self.events[..], &self.checkpoints].concat(), Metadata::record());
        let metadata_offset = (HEADER_SIZE + records.len()) as u64;
        let size = metadata_offset + metadata.len() as u64;
        let numbers = [size, 0, metadata_offset, start_seconds * SECOND, SECOND, START_TICKS, 1000];
        let numbers = numbers.map(u64::to_be_bytes);
        [b"FLR\0\0\x02\0\x01", numbers.as_flattened(), &[0, 0, 0, 1], &records, &metadata].concat()
    }
}

//! Files that are unfinished, damaged or hostile.

use crate::builder::Part::{Int, Text};
use crate::builder::{Chunk, HEADER_SIZE};
use crate::report::{self, assert_has, frames};

const SIZE: usize = 8;
const METADATA_OFFSET: usize = 24;
const FREQUENCY: usize = 56;
const STATE: usize = 64;

fn one_sample() -> Vec<u8> {
    let mut chunk = Chunk::default();
    let trace = chunk.trace(&["A::main"], false);
    chunk.event("jdk.ExecutionSample", 1, &[trace]);
    chunk.event("jdk.GCPhasePause", 2, &[Int(1), Int(1), Text("GC Pause")]);
    chunk.bytes(100)
}

fn with(mut bytes: Vec<u8>, offset: usize, replacement: &[u8]) -> Vec<u8> {
    bytes[offset..][..replacement.len()].copy_from_slice(replacement);
    bytes
}

#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    assert_has(&report::of_bytes(bytes).unwrap_err(), cause);
}

#[test]
fn an_unfinished_chunk_is_read_up_to_its_last_flush() {
    let open = with(one_sample(), STATE, &[7]);
    let page = report::of_bytes(&[&one_sample()[..], &open, b"not flushed"].concat()).unwrap();
    assert_eq!(frames(&page, "time")[0], (0, "all", 2));
    assert_has(&page, "The recording is unfinished.");

    let never_flushed = with(open, METADATA_OFFSET, &[0; 8]);
    assert_refused(&never_flushed, "the VM stopped before it had flushed any event");
    let page = report::of_bytes(&[one_sample(), never_flushed].concat()).unwrap();
    assert_eq!(frames(&page, "time")[0], (0, "all", 1));
    assert_has(&page, "The recording is unfinished.");
}

#[test]
fn damage_is_named() {
    let whole = one_sample();
    assert_refused(&[], "it is empty");
    assert_refused(&whole[..40], "the file ends within its header");
    assert_refused(&whole[..100], &format!("the file ends after 100 of its {} bytes", whole.len()));
    let with_tail = [&whole[..], b"something else"].concat();
    assert_refused(&with_tail, &format!("in chunk 2, which starts at byte {}", whole.len()));
    assert_refused(&with_tail, "it does not start as a chunk does");
    assert_refused(&with(one_sample(), 5, &[3]), "it has format 3, and this tool reads format 2");
    assert_refused(&with(one_sample(), SIZE, &[0; 8]), "its size is less than that of its header");
    assert_refused(&with(one_sample(), SIZE, &[0xff; 8]), "is more than 512 MiB");
    assert_refused(&with(one_sample(), METADATA_OFFSET, &[0xff; 8]), "it lies outside the chunk");
    assert_refused(&with(one_sample(), FREQUENCY, &[0; 8]), "its clock has no frequency");
    assert_refused(&with(one_sample(), HEADER_SIZE, &[0]), "its size is 0");
}

#[test]
fn a_few_bytes_cannot_ask_for_endless_work() {
    let refuses = |type_name, fields: &[_], cause| {
        let mut chunk = Chunk::default();
        chunk.constant(type_name, fields);
        assert_refused(&chunk.bytes(100), cause);
    };
    refuses("Endless", &[], "values are nested more than 16 deep");
    refuses("Hollow", &[Int(1 << 50)], "has values but no fields");
    refuses("StackTrace", &[Int(0), Int(1 << 50)], "a value runs past the end of its record");
}

#[test]
fn a_string_cannot_refer_to_itself() {
    let mut chunk = Chunk::default();
    let first_key = [Int(2), Int(1)];
    chunk.constant("java.lang.String", &first_key);
    chunk.event("jdk.JVMInformation", 0, &first_key);
    assert_refused(&chunk.bytes(100), "a constant string refers to another");
}

#[test]
fn references_to_a_long_constant_cannot_exhaust_memory() {
    let mut chunk = Chunk::default();
    let long = chunk.symbol(&"a".repeat(100_000));
    for _ in 0..150_000 {
        chunk.event("jdk.GarbageCollection", 0, &[Int(1), long, long]);
    }
    assert_refused(&chunk.bytes(100), "the events up to here take more than 512 MiB");
}

/// `of_bytes` fails on any end but a page or a message.
#[test]
fn no_changed_byte_makes_it_panic() {
    const CHANGED: usize = 300;
    let whole = one_sample();
    let mut refused = 0;
    for offset in (0..CHANGED).chain(whole.len() - CHANGED..whole.len()) {
        for value in [0, 0xff] {
            refused += usize::from(report::of_bytes(&with(whole.clone(), offset, &[value])).is_err());
        }
    }
    assert!((1..4 * CHANGED).contains(&refused), "{refused}");
}

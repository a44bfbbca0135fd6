//! Classes with seeded damage.

use bromo_classfile::{ClassFile, ParseOptions, bytecode};
use fastrand::Rng;

use crate::jdk::{JAVA_BASE, SAMPLES, hotspot_verdicts};
use crate::library::{Library, parse, verdict};
use crate::null_messages::explain;
use bromo_classfile::verify::{self, Strategy};

#[test]
fn damage_anywhere_gives_an_error_or_a_class() {
    let mut random = Rng::with_seed(1);
    let small: Vec<_> = JAVA_BASE.iter().filter(|bytes| bytes.len() < 4_000).collect();
    let (mut refused, mut read) = (0, 0);
    for _ in 0..30_000 {
        let mut bytes = small[random.usize(..small.len())].clone();
        for _ in 0..random.usize(1..4) {
            let position = random.usize(..bytes.len());
            bytes[position] = if random.bool() { random.u8(..) } else { bytes[position] ^ 1 << random.u8(..8) };
        }
        let options = ParseOptions { trusted: random.bool(), ..ParseOptions::default() };
        let Ok(class) = ClassFile::parse(&bytes, &options) else {
            refused += 1;
            continue;
        };
        read += 1;
        // Either verdict is right, as long as there is one. Code can run unverified, so it is explained regardless.
        for strategy in [Strategy::TypeChecking, Strategy::TypeInference] {
            let _ = verify::verify_by(strategy, &class, &mut Library::around(&class));
        }
        for method in &class.methods {
            let starts = method.code.iter().flat_map(|code| bytecode::instructions(code.bytecode));
            starts.take(20).for_each(|(bci, _)| _ = explain(&class, method, bci));
        }
    }
    assert!(refused > 1_000 && read > 1_000, "{refused} refused, {read} read");
}

#[test]
fn every_truncation_is_a_format_error() {
    let bytes = &SAMPLES["Varied"];
    for length in 0..bytes.len() {
        assert!(verdict(&bytes[..length]).starts_with("java.lang.ClassFormatError"), "{length}");
    }
}

#[test]
fn damaged_code_is_accepted_exactly_when_hotspot_accepts_it() {
    let original = &SAMPLES["Varied"];
    let class = parse(original);
    let parts =
        class.methods.iter().flat_map(|method| &method.code).flat_map(|code| {
            [code.bytecode, code.exception_table.as_bytes(), code.stack_map_table.unwrap_or_default()]
        });
    let position = |byte: &u8| std::ptr::from_ref(byte).addr() - original.as_ptr().addr();
    let positions: Vec<_> = parts.flatten().map(position).collect();

    let mut random = Rng::with_seed(2);
    let damaged = [61, 50, 49].into_iter().cycle().take(6_000).map(|version| {
        let mut bytes = original.clone();
        bytes[7] = version;
        let byte = &mut bytes[positions[random.usize(..positions.len())]];
        *byte = if random.bool() { random.u8(..202) } else { byte.wrapping_add_signed(random.i8(-4..=4)) };
        bytes
    });
    let damaged: Vec<_> = damaged.collect();

    let verdicts = damaged.iter().map(|bytes| verdict(bytes)).zip(hotspot_verdicts(&damaged));
    let (agreed, differing): (Vec<_>, Vec<_>) =
        verdicts.enumerate().partition(|(_, (ours, hotspot))| (ours == "ok") == (hotspot == "ok"));
    assert!(differing.is_empty(), "{differing:#?}");
    assert!(agreed.iter().filter(|(_, (ours, _))| ours == "ok").count() > 100);
}

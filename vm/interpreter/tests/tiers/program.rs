//! Building methods from bytecode.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bromo_classfile::descriptor;
use bromo_interpreter::TemplateInterpreter;
use bromo_layout::*;
use bromo_runtime::Stub;
use bromo_runtime::{Interpreter, plan_profile};

use crate::machine::{FACTS, Machine, OBJECT, install, stub, symbol};
use crate::runtime::MockRuntime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Interpreter,
    /// With a profile, and every link ready.
    Baseline,
    /// Without a profile. In this tier and the next, no link is ever ready.
    UnlinkedBaseline,
    UnlinkedInterpreter,
}

/// Runs `test` for each tier, on a machine of its own.
pub fn in_each_tier(test: impl Fn(&Machine, Tier)) {
    for tier in [Tier::Interpreter, Tier::Baseline, Tier::UnlinkedBaseline, Tier::UnlinkedInterpreter] {
        println!("{tier:?}");
        test(&Machine::new(), tier);
    }
}

/// One method, with a constant pool of its own.
pub struct Program {
    descriptor: Symbol,
    pub flags: u16,
    pub class: ClassId,
    pub name: &'static str,
    pub call_sites: Vec<u64>,
    /// A tag, an entry and a link.
    pool: Vec<(Tag, u32, u64)>,
}

impl Program {
    pub fn new(descriptor: &str) -> Self {
        let (descriptor, pool) = (symbol(descriptor), vec![(Tag::Unusable, 0, 0)]);
        Self { descriptor, flags: AccessFlags::STATIC, class: *OBJECT, name: "test", call_sites: Vec::new(), pool }
    }

    pub fn entry(&mut self, tag: Tag, word: u32, link: u64) -> u8 {
        self.pool.push((tag, word, link));
        self.pool.len() as u8 - 1
    }

    pub fn class_entry(&mut self, class: ClassId) -> u8 {
        self.entry(Tag::Class, class.name.0.bits(), ConstantLink::of_class(class).0)
    }

    /// A field or method whose link is ready for any instruction.
    pub fn member(&mut self, tag: Tag, descriptor: &str, link: u64) -> u8 {
        let text = u32::from(self.entry(Tag::Utf8, symbol(descriptor).0.bits(), 0));
        let name_and_type = u32::from(self.entry(Tag::NameAndType, text << 16 | text, 0));
        self.entry(tag, name_and_type << 16, link | CallLink::READY_MASK)
    }

    pub fn build(&self, machine: &Machine, tier: Tier, code: &[u8]) -> MethodId {
        let mut arena = Arena::default();
        let mut links = |words: Vec<u64>| {
            let is_ready = matches!(tier, Tier::Interpreter | Tier::Baseline);
            let links = words.iter().map(|&word| AtomicU64::new(if is_ready { word } else { 0 }));
            let links = arena.changing_slice(links).unwrap();
            machine.links.borrow_mut().extend(links.ids().map(Meta::bits).zip(words));
            links
        };
        let call_sites = links(self.call_sites.clone());
        let links = links(self.pool.iter().map(|entry| entry.2).collect());
        let tags = arena.constants(self.pool.iter().map(|entry| entry.0)).unwrap();
        let entries = arena.constants(self.pool.iter().map(|entry| entry.1)).unwrap();

        let (flags, signature) = (AccessFlags(self.flags), self.descriptor.bytes());
        let entry = stub(if flags.is_native() { Stub::Native } else { Stub::Interpret });
        let method = arena.changing(Method::new(symbol(self.name), self.descriptor, entry)).unwrap();
        let body = Body {
            code: arena.constants(code.iter().copied()).unwrap(),
            links,
            pool: arena.constant(Pool { tags, entries, links, ..Pool::default() }).unwrap(),
            method,
            class: self.class,
            max_locals: 300,
            max_stack: 100,
            argument_slots: descriptor::parameter_slots(signature) as u16 + u16::from(!flags.is_static()),
            flags,
            annotations: Annotations::default(),
            vtable_index: 1,
            result: descriptor::return_type(signature).basic_type,
            polymorphic: None,
            is_prepared: true,
            call_sites,
            handlers: Slice::EMPTY,
            lines: Slice::EMPTY,
            attributes: None,
        };
        method.body.store(arena.constant(body).unwrap());
        method.countdown.store(i32::MAX, Relaxed);
        if matches!(tier, Tier::Baseline | Tier::UnlinkedBaseline) && !flags.is_native() {
            compile(method, tier == Tier::Baseline, &mut arena);
        }
        method
    }
}

fn compile(method: MethodId, is_profiled: bool, arena: &mut Arena) {
    if is_profiled {
        let (sites, counters) = plan_profile(&method.body());
        let (sites, counters) = (arena.constants(sites).unwrap(), arena.counters(counters).unwrap());
        method.profile.store(arena.changing(Profile { invocations: AtomicU32::new(0), sites, counters }).unwrap());
    }
    let code = TemplateInterpreter
        .compile_baseline(method.body(), method.profile.load(), &MockRuntime, FACTS.fast_paths)
        .unwrap();
    method.set_entry(install(&code.bytes));
}

/// An int as a slot has it.
pub fn int(value: i32) -> u64 {
    u64::from(value as u32)
}

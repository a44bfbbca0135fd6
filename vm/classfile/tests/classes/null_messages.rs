//! The messages of `NullPointerException`s, against HotSpot's.

use std::collections::BTreeMap;

use bromo_classfile::flow::Body;
use bromo_classfile::null_message::{Names, null_message};
use bromo_classfile::{ClassFile, Code, MemberRef, Method, bytecode};

use crate::jdk::{self, SAMPLES};
use crate::library::parse;

struct MethodNames<'a>(&'a ClassFile<'a>, &'a Code<'a>);

impl Names for MethodNames<'_> {
    fn member(&self, index: u16) -> Option<MemberRef<'_>> {
        self.0.constant_pool.member(index)
    }

    fn local_variable(&self, slot: u16, bci: u32) -> Option<&[u8]> {
        let variable = self.1.local_variables.iter().find(|variable| {
            let start = u32::from(variable.start_pc);
            variable.index == slot && (start..=start + u32::from(variable.length)).contains(&bci)
        })?;
        Some(self.0.utf8(variable.name))
    }
}

pub fn explain(class: &ClassFile<'_>, method: &Method<'_>, bci: u32) -> Option<String> {
    let code = method.code.as_ref()?;
    let body = Body {
        code: code.bytecode,
        handlers: &Vec::from_iter(code.handlers()),
        max_locals: code.max_locals,
        max_stack: code.max_stack,
        is_static: method.access_flags.is_static(),
        descriptor: class.utf8(method.descriptor),
        pool: &class.constant_pool,
    };
    null_message(&body, bci, &MethodNames(class, code))
}

/// Each method of the sample fails at the last of its instructions that can.
fn check(classes: &BTreeMap<String, Vec<u8>>) {
    let class = parse(&classes["Nulls"]);
    let output = jdk::output(jdk::java(&jdk::class_folder(classes)).arg("Nulls"));
    assert!(output.lines().count() >= 15);
    for (name, hotspot) in output.lines().map(|line| line.split_once(": ").unwrap()) {
        let method = class.methods.iter().find(|method| class.utf8(method.name) == name.as_bytes()).unwrap();
        let starts = bytecode::instructions(method.code.as_ref().unwrap().bytecode);
        let ours = starts.filter_map(|(bci, _)| explain(&class, method, bci)).last();
        assert_eq!(ours.as_deref(), Some(hotspot), "{name}");
    }
}

#[test]
fn with_the_names_of_variables() {
    check(&SAMPLES);
}

#[test]
fn without_the_names_of_variables() {
    check(&jdk::compile_samples("-g:none"));
}

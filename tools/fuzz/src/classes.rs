//! The class-file parser, both verifiers, and the analyses that rely on their verdict.

use bromo_classfile::flow::{self, Blocks, Body, Liveness, Types};
use bromo_classfile::verify::{Hierarchy, Strategy, verify_by};
use bromo_classfile::{ClassFile, MemberRef, ParseOptions, Version, annotation_types, subroutines};

pub fn parse(bytes: &[u8]) {
    for trusted in [false, true] {
        if let Ok(class) = ClassFile::parse(bytes, &ParseOptions { trusted, ..ParseOptions::default() }) {
            let annotated = class.methods.iter().filter_map(|method| method.annotations.visible);
            annotated.flat_map(annotation_types).for_each(|index| _ = class.utf8(index));
        }
    }
}

pub fn verify(bytes: &[u8]) {
    let Ok(class) = ClassFile::parse(bytes, &ParseOptions::default()) else { return };
    let accepts = |strategy| verify_by(strategy, &class, &mut Flat(vec![OBJECT.into(), class.name().into()])).is_ok();
    let is_checked = class.version.major >= Version::JAVA_6 && accepts(Strategy::TypeChecking);
    if !(accepts(Strategy::TypeInference) | is_checked) {
        return;
    }
    for (method, code) in class.methods.iter().filter_map(|method| Some((method, method.code.as_ref()?))) {
        let body = Body {
            code: code.bytecode,
            handlers: &Vec::from_iter(code.handlers()),
            max_locals: code.max_locals,
            max_stack: code.max_stack,
            is_static: method.access_flags.is_static(),
            descriptor: class.utf8(method.descriptor),
            pool: &class.constant_pool,
        };
        if !subroutines::uses_subroutines(body.code) {
            analyse(&body);
        } else if let Ok(inlined) = subroutines::inline(&body) {
            analyse(&Body { code: &inlined.code, handlers: &inlined.handlers, ..body });
        }
    }
}

/// A collection needs the types at any instruction that can run, in a frame of the declared size.
fn analyse(body: &Body<'_>) {
    let blocks = Blocks::new(body.code, body.handlers);
    let (types, _) = (Types::new(body, &blocks), Liveness::new(body, &blocks));
    for (block, depth) in flow::stack_depths(body, &blocks).into_iter().enumerate() {
        assert_eq!(types.at_block(block).map(|state| state.stack.len()), depth.map(usize::from));
        assert!(depth <= Some(body.max_stack));
    }
}

const OBJECT: &[u8] = b"java/lang/Object";

/// Every name is a subclass of `Object`. Most are interfaces, to which anything can be assigned, so that much code passes.
struct Flat(Vec<Vec<u8>>);

impl Hierarchy for Flat {
    type Class = usize;
    type Error = ();

    fn current(&self) -> usize {
        1
    }

    fn load(&mut self, name: &[u8]) -> Result<usize, ()> {
        Ok(self.0.iter().position(|known| known == name).unwrap_or_else(|| {
            self.0.push(name.into());
            self.0.len() - 1
        }))
    }

    fn name(&self, class: usize) -> &[u8] {
        &self.0[class]
    }

    fn is_interface(&self, class: usize) -> bool {
        class > 1 && !self.0[class].len().is_multiple_of(4)
    }

    fn superclass(&self, class: usize) -> Option<usize> {
        (class != 0).then_some(0)
    }

    fn is_protected_in_other_package(&self, _: usize, member: MemberRef<'_>) -> bool {
        member.name == b"clone"
    }
}

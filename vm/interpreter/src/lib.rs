//! The unoptimised tiers: bytecode templates, and the interpreter and baseline compiler that are made from them.
//!
//! A template pops and pushes values on a *virtual* operand stack, and does not know which tier it serves. The
//! interpreter runs each template once, with every operand in its slot, and writes the stack back afterwards. The
//! baseline compiler runs one template after another over a method, and lets values linger in registers. Both build
//! the [same frame](bromo_layout::frame::unoptimized).
//!
//! This crate only returns bytes, which run at any address. The engine installs them.

#![deny(unsafe_code)]

mod x64;

use bromo_layout::{Address, Bci, BodyId, FieldOffset, Meta, Polymorphic, Profile};
use bromo_runtime::{
    BaselineCode, FastPaths, ForeignSignature, Generated, Interpreter, InterpreterFacts, Intrinsic, NativeCall,
    ProbeFilter, Runtime, StubGenerator,
};

/// bromo's own interpreter and baseline compiler.
#[derive(Clone, Copy, Debug, Default)]
pub struct TemplateInterpreter;

fn facts_for(runtime: &dyn Runtime, fast_paths: FastPaths) -> InterpreterFacts {
    InterpreterFacts { fast_paths, ..*runtime.interpreter_facts() }
}

impl TemplateInterpreter {
    /// As [`Interpreter::generate`], but the interpreter calls `hook` before each instruction.
    ///
    /// The hook runs as a [`Leaf`](bromo_runtime::Leaf) does, on the Java thread's stack. Whoever gives this code to a
    /// VM must see to it that the hook takes little stack, does not block, and makes no call into the VM.
    pub fn generate_with_hook(
        &self,
        runtime: &dyn Runtime,
        fast_paths: FastPaths,
        hook: extern "C" fn(BodyId, Bci),
    ) -> Generated {
        x64::interpreter(&facts_for(runtime, fast_paths), Some(Address::of(hook as *const ())))
    }
}

#[allow(unsafe_code)]
// SAFETY: the templates keep to the contract. Their code depends only on the facts and on the build, and an archive is
// tied to the build.
unsafe impl Interpreter for TemplateInterpreter {
    fn signature(&self) -> Option<String> {
        Some("templates".into())
    }

    fn generate(&self, runtime: &dyn Runtime, fast_paths: FastPaths) -> Generated {
        x64::interpreter(&facts_for(runtime, fast_paths), None)
    }

    fn generate_for_debugging(
        &self,
        runtime: &dyn Runtime,
        fast_paths: FastPaths,
        probes: &'static ProbeFilter,
    ) -> Option<Generated> {
        Some(x64::debug_interpreter(&facts_for(runtime, fast_paths), Address::of(probes)))
    }

    fn compile_baseline(
        &self,
        body: BodyId,
        profile: Option<Meta<Profile>>,
        runtime: &dyn Runtime,
        fast_paths: FastPaths,
    ) -> Option<BaselineCode> {
        x64::compile_baseline(body, profile, &facts_for(runtime, fast_paths))
    }

    fn stubs(&self) -> &dyn StubGenerator {
        self
    }
}

#[allow(unsafe_code)]
// SAFETY: each stub is written to its method's contract.
unsafe impl StubGenerator for TemplateInterpreter {
    fn slow_paths(&self, handler: Address) -> Generated {
        x64::slow_path_stubs(handler)
    }

    fn intrinsic(&self, body: BodyId, intrinsic: Intrinsic, facts: &InterpreterFacts) -> Option<Vec<u8>> {
        x64::intrinsic_stub(body, intrinsic, facts)
    }

    fn native(
        &self,
        body: BodyId,
        call: NativeCall,
        intrinsic: Option<Intrinsic>,
        facts: &InterpreterFacts,
    ) -> Vec<u8> {
        x64::native_stub(body, call, intrinsic, facts)
    }

    fn polymorphic(&self, kind: Polymorphic, argument_slots: usize, facts: &InterpreterFacts) -> Vec<u8> {
        x64::polymorphic_stub(kind, argument_slots, facts)
    }

    fn native_linker(&self, argument_slots: usize, field: FieldOffset) -> Vec<u8> {
        x64::native_linker_stub(argument_slots, field)
    }

    fn downcall(&self, signature: &ForeignSignature) -> Vec<u8> {
        x64::downcall_stub(signature)
    }

    fn upcall(&self, signature: &ForeignSignature, handler: Address, context: Address) -> Vec<u8> {
        x64::upcall_stub(signature, handler, context)
    }
}

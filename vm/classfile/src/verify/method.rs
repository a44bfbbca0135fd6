//! The state of verifying one method. The other modules add the rules.

use fixedbitset::FixedBitSet;

use super::frame::Frame;
use super::lattice::Lattice;
use super::problem::{Failure, Problem, Role};
use super::types::Type;
use super::{Hierarchy, Strategy};
use crate::bytecode::{self, Instruction, op};
use crate::mutf8::to_str_lossy as text;
use crate::{ClassFile, Code, Error, Method};

pub(super) type Result<T, H> = std::result::Result<T, Failure<<H as Hierarchy>::Error>>;

pub(super) struct MethodVerifier<'a, 'h, 'v, H: Hierarchy> {
    pub class: &'v ClassFile<'a>,
    pub method: &'v Method<'a>,
    pub code: &'v Code<'a>,
    pub lattice: &'v mut Lattice<'a, 'h, H>,
    pub strategy: Strategy,
    /// The bcis at which instructions start.
    pub starts: FixedBitSet,
    /// `None` if the method is `void`.
    pub result: Option<Type>,
    /// The instruction at hand, and the frame that it acts on.
    pub bci: u32,
    pub frame: Frame,
}

impl<'a, 'h, 'v, H: Hierarchy> MethodVerifier<'a, 'h, 'v, H> {
    pub fn new(
        class: &'v ClassFile<'a>,
        method: &'v Method<'a>,
        code: &'v Code<'a>,
        lattice: &'v mut Lattice<'a, 'h, H>,
        strategy: Strategy,
    ) -> Self {
        let starts = FixedBitSet::with_capacity(code.bytecode.len());
        let frame = Frame { locals: Vec::with_capacity(16), stack: Vec::with_capacity(16), this_uninitialized: false };
        Self { class, method, code, lattice, strategy, starts, result: None, bci: 0, frame }
    }

    pub fn verify(&mut self) -> Result<(), H> {
        self.enter()?;
        self.find_instructions()?;
        self.check_handlers()?;
        match self.strategy {
            Strategy::TypeChecking => self.check_types(),
            Strategy::TypeInference => self.infer_types(),
        }
    }

    /// Sets up the frame in which the method starts.
    fn enter(&mut self) -> Result<(), H> {
        if !self.method.access_flags.is_static() {
            let is_constructor = self.class.utf8(self.method.name) == b"<init>";
            self.frame.this_uninitialized = is_constructor && self.class.super_class.is_some();
            self.frame
                .store(0, if self.frame.this_uninitialized { Type::UninitializedThis } else { self.lattice.current });
        }
        let signature = self.lattice.signature(&self.class.constant_pool, self.method.descriptor);
        for position in signature.parameters {
            self.frame.store(self.frame.locals.len(), self.lattice.parsed(position));
        }
        self.result = signature.result;
        self.require(self.frame.locals.len() <= self.code.max_locals.into(), Problem::BadLocalIndex)
    }

    #[inline]
    pub fn require(&self, condition: bool, problem: Problem) -> Result<(), H> {
        if condition { Ok(()) } else { Err(problem.into()) }
    }

    pub fn infers(&self) -> bool {
        self.strategy == Strategy::TypeInference
    }

    /// Makes the instruction at `bci` the one at hand, and gives it with the bci of the next.
    #[inline]
    pub fn fetch(&mut self, bci: u32) -> Result<(Instruction<'a>, u32), H> {
        self.bci = bci;
        bytecode::decode(self.code.bytecode, bci).ok_or(Problem::BadInstruction.into())
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Result<bool, H> {
        self.lattice.is_assignable(from, to).map_err(Failure::Load)
    }

    /// Pops a value that is assignable to `expected`, and gives its own type.
    #[inline]
    pub fn pop(&mut self, expected: Type, role: Role) -> Result<Type, H> {
        let found = self.frame.pop()?;
        if self.is_assignable(found, expected)? {
            return Ok(found);
        }
        Err(Problem::BadValue { role, found, expected }.into())
    }

    /// The Java error for a problem at the instruction at hand.
    #[cold]
    pub fn report(&self, problem: Problem) -> Error {
        let class = text(self.class.name());
        let (name, descriptor) =
            (text(self.class.utf8(self.method.name)), text(self.class.utf8(self.method.descriptor)));
        let (bci, mnemonic) = (self.bci, self.mnemonic());

        let summary = problem.checker_message(&class, mnemonic);
        let mut message = match self.strategy {
            Strategy::TypeChecking => summary,
            Strategy::TypeInference => {
                let summary = problem.inference_message().unwrap_or(summary);
                format!("(class: {class}, method: {name} signature: {descriptor}) {summary}")
            }
        };
        message += &format!("\nException Details:\n  Location:\n    {class}.{name}{descriptor} @{bci}: {mnemonic}\n");
        if let Problem::BadValue { found, expected, .. } | Problem::BadLocal { found, expected, .. } = problem {
            let (found, expected) = (self.lattice.describe(found), self.lattice.describe(expected));
            message += &format!("  Reason:\n    Type {found} is not assignable to {expected}\n");
        }
        Error::new(problem.kind(), message)
    }

    fn mnemonic(&self) -> &'static str {
        let opcode = match self.code.bytecode.get(self.bci as usize..) {
            Some(&[op::WIDE, opcode, ..] | &[opcode, ..]) => Some(opcode),
            _ => None,
        };
        opcode.and_then(bytecode::mnemonic).unwrap_or("<illegal>")
    }
}

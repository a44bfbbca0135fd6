//! Verification (JVMS 4.10): by type checking from version 50 on, and by type inference before that.
//!
//! The two share their types, the static constraints, and the rule for each instruction. They differ in where the frame
//! at a branch target comes from: the class file's stack maps, or a dataflow.

mod checking;
mod constraints;
mod frame;
mod inference;
mod instructions;
mod lattice;
mod members;
mod method;
mod problem;
mod stack_map;
mod types;

use crate::{ClassFile, Error, MemberRef, Version};
use lattice::Lattice;
use method::MethodVerifier;
use problem::Failure;

/// What the verifier asks about other classes. It loads a class only when names alone cannot decide, and asks for each
/// name at most once.
pub trait Hierarchy {
    /// A loaded class or interface.
    type Class: Copy + Eq;
    /// Why a class could not be loaded.
    type Error;

    /// The class being verified, whose superclasses are loaded.
    fn current(&self) -> Self::Class;

    /// Loads a class through the loader of the current one, without linking it. The name is neither that of an array
    /// nor that of the current class.
    fn load(&mut self, name: &[u8]) -> Result<Self::Class, Self::Error>;

    /// The name in internal form.
    fn name(&self, class: Self::Class) -> &[u8];

    fn is_interface(&self, class: Self::Class) -> bool;

    /// `None` for `Object`, which is the superclass of every interface.
    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;

    /// Whether looking `member` up from `class`, a superclass of the current one, finds a protected member that is
    /// declared in another run-time package. It is a method if its descriptor starts with `(`, and otherwise a field.
    fn is_protected_in_other_package(&self, class: Self::Class, member: MemberRef<'_>) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyError<E> {
    /// A `VerifyError` or a `ClassFormatError`.
    Rejected(Error),
    /// [`Hierarchy::load`] failed.
    Load(E),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// JVMS 4.10.1.
    TypeChecking,
    /// JVMS 4.10.2.
    TypeInference,
}

/// Verifies every method of `class` in the way that its version calls for.
pub fn verify<H: Hierarchy>(class: &ClassFile<'_>, hierarchy: &mut H) -> Result<(), VerifyError<H::Error>> {
    let mut lattice = Lattice::new(class, hierarchy);
    if class.version.major >= Version::JAVA_6 {
        match verify_methods(class, &mut lattice, Strategy::TypeChecking) {
            Err(Verdict { allows_fallback: true, .. }) if class.version.major == Version::JAVA_6 => {}
            result => return result.map_err(|verdict| verdict.error),
        }
    }
    verify_methods(class, &mut lattice, Strategy::TypeInference).map_err(|verdict| verdict.error)
}

/// Verifies every method of `class` in one way, whatever its version.
pub fn verify_by<H: Hierarchy>(
    strategy: Strategy,
    class: &ClassFile<'_>,
    hierarchy: &mut H,
) -> Result<(), VerifyError<H::Error>> {
    verify_methods(class, &mut Lattice::new(class, hierarchy), strategy).map_err(|verdict| verdict.error)
}

struct Verdict<E> {
    error: VerifyError<E>,
    /// Whether inference may still accept a class of version 50.
    allows_fallback: bool,
}

fn verify_methods<'a, H: Hierarchy>(
    class: &ClassFile<'a>,
    lattice: &mut Lattice<'a, '_, H>,
    strategy: Strategy,
) -> Result<(), Verdict<H::Error>> {
    for method in &class.methods {
        let Some(code) = &method.code else { continue };
        let mut verifier = MethodVerifier::new(class, method, code, lattice, strategy);
        verifier.verify().map_err(|failure| match failure {
            Failure::Load(error) => Verdict { error: VerifyError::Load(error), allows_fallback: false },
            Failure::Problem(problem) => Verdict {
                error: VerifyError::Rejected(verifier.report(problem)),
                allows_fallback: problem.allows_fallback(),
            },
        })?;
    }
    Ok(())
}

//! The parts that a program chooses when it builds a VM.

use bromo_engine::{ClassLibrary, Options, Subsystems};
use bromo_interpreter::TemplateInterpreter;
use bromo_runtime::{Archive, Collector, Compiler, Interpreter};

/// What [`Vm::start`](bromo_engine::Vm::start) builds a VM from. The interpreter is bromo's own, unless
/// [`with_interpreter`](Self::with_interpreter) names another.
pub struct Parts {
    pub options: Options,
    pub library: &'static dyn ClassLibrary,
    pub collector: Box<dyn Collector>,
    /// Without one, methods stay in the baseline tier.
    pub compiler: Option<Box<dyn Compiler>>,
    /// The state of a booted VM to start from.
    pub archive: Option<Box<dyn Archive>>,
}

impl Parts {
    /// The archive's classes and objects are still used, but its code only if the signatures of the interpreters agree.
    pub fn with_interpreter(self, interpreter: Box<dyn Interpreter>) -> Subsystems {
        let Self { options, library, collector, compiler, archive } = self;
        Subsystems { options, library, interpreter, collector, compiler, archive }
    }
}

impl From<Parts> for Subsystems {
    fn from(parts: Parts) -> Self {
        parts.with_interpreter(Box::new(TemplateInterpreter))
    }
}

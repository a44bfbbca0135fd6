//! Gives the usual VM an interpreter that counts bytecodes: bromo's templates, with a hook before each instruction.

use std::cell::Cell;
use std::error::Error;

use bromo::engine::{JavaResult, Thread, Value};
use bromo::installation::Installation;
use bromo::interpreter::TemplateInterpreter;
use bromo::layout::{BasicType, Bci, BodyId};
use bromo::options::VmOptions;
use bromo::runtime::{FastPaths, Generated, Interpreter, Runtime, StubGenerator};
use bromo::{Environment, assembly, jdk};

const LENGTH: usize = 1000;

thread_local! {
    static EXECUTED: Cell<u64> = const { Cell::new(0) };
}

extern "C" fn count(_body: BodyId, _bci: Bci) {
    EXECUTED.set(EXECUTED.get() + 1);
}

/// It has no baseline compiler and no signature, so no method leaves it for compiled or archived code.
struct CountingInterpreter;

// SAFETY: the code is that of bromo's own interpreter, and the hook only adds to a counter.
unsafe impl Interpreter for CountingInterpreter {
    fn generate(&self, runtime: &dyn Runtime, fast_paths: FastPaths) -> Generated {
        TemplateInterpreter.generate_with_hook(runtime, fast_paths, count)
    }

    fn stubs(&self) -> &dyn StubGenerator {
        &TemplateInterpreter
    }
}

/// `Arrays.fill` takes nine instructions for each element, and nine more to enter and leave its loop.
fn count_fill(thread: &mut Thread) -> JavaResult<u64> {
    let arrays = thread.boot_class("java/util/Arrays")?;
    let array = thread.new_primitive_array(BasicType::Int, &[0i32; LENGTH])?;
    let arguments = [array.into(), Value::Int(7)];
    // The first call may run the class's initialiser too.
    thread.call_static(arrays, "fill", "([II)V", &arguments)?;
    EXECUTED.set(0);
    thread.call_static(arrays, "fill", "([II)V", &arguments)?;
    Ok(EXECUTED.get())
}

fn main() -> Result<(), Box<dyn Error>> {
    let environment = Environment::of_process();
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let options = VmOptions::parse(&arguments, &environment, &mut std::io::stderr())?;
    let parts = assembly::parts(&Installation::find(&environment, jdk::SUPPORTED_RELEASES)?, &options)?;
    let mut thread = assembly::start(parts.with_interpreter(Box::new(CountingInterpreter)))?;

    let executed = count_fill(&mut thread).map_err(|_| jdk::launch::describe_exception(&mut thread))?;
    println!("filling {LENGTH} elements took {executed} bytecodes");
    jdk::launch::finish(thread, Ok(true))
}

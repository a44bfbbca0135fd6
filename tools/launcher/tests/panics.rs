//! A panic in the optimiser costs one compilation, any other in the VM is a crash, and a host program keeps its own.
//!
//! A process has one VM, so each test starts this program again, to run that test alone.

use std::os::unix::process::ExitStatusExt;
use std::panic::AssertUnwindSafe;
use std::process::{Command, Output};
use std::sync::Arc;

use bromo::engine::{Thread, Value, Vm};
use bromo::installation::Installation;
use bromo::jit::{self, Optimizer};
use bromo::layout::profile::TypeCounts;
use bromo::options::VmOptions;
use bromo::runtime::{
    Bailout, CallSiteFacts, Cause, CompileRequest, CompiledCode, Compiler, CompilerView, InlineDecision, InlinePolicy,
    Runtime,
};
use bromo::{Environment, assembly, jdk};
use bromo_os::signal::Signal;

const IS_CHILD: &str = "PANICS_TEST_CHILD";
const FATAL: &str = "BROMO_FATAL_COMPILER_PANICS";
const CRASH: &str = "bromo has crashed: a failed assertion";

/// Panics deep within the compilation of one method.
struct BuggyPolicy;

impl InlinePolicy for BuggyPolicy {
    fn decide(&self, site: &CallSiteFacts) -> InlineDecision {
        assert!(!site.caller.method.name.is("toHexString"), "a planted bug");
        InlineDecision::Call("nothing is inlined")
    }

    fn receivers_to_test(&self, _: &TypeCounts) -> usize {
        0
    }
}

/// Prints what it has compiled, and how many compilations still hold something.
struct Watched {
    optimizer: Optimizer,
    token: Arc<()>,
}

// SAFETY: the code is that of another compiler.
unsafe impl Compiler for Watched {
    fn compile(&self, request: &CompileRequest, view: &dyn CompilerView) -> Result<CompiledCode, Bailout> {
        let held = Arc::clone(&self.token);
        let code = self.optimizer.compile(request, view)?;
        println!("compiled {}, with {} other holders", request.body.method.name, Arc::strong_count(&held) - 2);
        Ok(code)
    }
}

fn start_vm() -> Thread<'static> {
    let environment = Environment::of_process();
    let words = ["-Xbatch", "-Xshare:off", "-XX:CICompilerCount=1"].map(Into::into);
    let mut options = VmOptions::parse(&words, &environment, &mut std::io::stderr()).unwrap();
    let installation = Installation::find(&environment, jdk::SUPPORTED_RELEASES).unwrap();
    assembly::prepare(&installation, &mut options, std::time::Instant::now()).unwrap();
    let mut parts = assembly::parts(&installation, &options).unwrap();
    let optimizer = Optimizer::new(jit::Options::default(), Box::new(BuggyPolicy));
    parts.compiler = Some(Box::new(Watched { optimizer, token: Arc::default() }));
    assembly::start(parts).unwrap()
}

/// Makes the method with the bug hot, and then another. A collection at the end needs every thread and lock.
fn run_hot_methods() -> ! {
    let mut thread = start_vm();
    let [long, system] = ["java/lang/Long", "java/lang/System"].map(|name| thread.boot_class(name).ok().unwrap());
    for name in ["toHexString", "toOctalString"] {
        for number in 0..100_000 {
            let call = |thread: &mut Thread| {
                thread.call_static(long, name, "(J)Ljava/lang/String;", &[Value::Long(number)]).is_ok()
            };
            assert!(thread.scope(call));
        }
    }
    assert!(thread.call_static(system, "gc", "()V", &[]).is_ok());
    jdk::launch::finish(thread, Ok(true))
}

/// Runs `child` in a new process, with these variables set.
fn in_child(child: fn() -> !, variables: &[&str]) -> Output {
    if std::env::var_os(IS_CHILD).is_some() {
        child();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]).current_dir(&folder);
    command.env_remove(FATAL).env(IS_CHILD, "1").envs(variables.iter().map(|name| (name, "1")));
    command.output().unwrap()
}

fn assert_crashed(output: &Output, words: [&str; 2]) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(words.iter().all(|words| stderr.contains(words)), "{stderr}");
    assert_eq!(output.status.signal(), Some(Signal::ABRT.0));
}

#[test]
fn the_program_outlives_a_panic_in_the_optimiser() {
    let output = in_child(run_hot_methods, &[]);
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8_lossy(&output.stdout);
    let warnings: Vec<_> = text.lines().filter(|line| line.contains("a bug in the compiler")).collect();
    let [warning] = warnings[..] else { panic!("the method is tried once:\n{text}") };
    assert!(warning.contains("Long::toHexString") && warning.contains("a planted bug"), "{warning}");
    assert!(text.contains("compiled toOctalString, with 0 other holders") && !text.contains("compiled toHexString"));
}

#[test]
fn tests_can_make_it_a_crash() {
    assert_crashed(&in_child(run_hot_methods, &[FATAL]), [CRASH, "a planted bug"]);
}

#[test]
fn a_program_can_make_every_panic_a_crash() {
    fn panic_elsewhere() -> ! {
        bromo::engine::abort_on_panic();
        let thread = start_vm();
        let _ = std::panic::catch_unwind(|| panic!("a planted bug"));
        jdk::launch::finish(thread, Ok(true))
    }
    assert_crashed(&in_child(panic_elsewhere, &[]), [CRASH, "a planted bug"]);
}

#[test]
fn a_host_recovers_from_its_own_panics() {
    fn panic_on_each_kind_of_thread() -> ! {
        let mut thread = start_vm();
        let attach_and_panic = || {
            let _thread = Thread::attach().unwrap();
            panic!("a planted bug");
        };
        let panic_in_a_visitor = || Vm::get().for_each_class(&mut |_| panic!("a planted bug"));
        let works: [fn(); _] = [|| panic!("a planted bug"), attach_and_panic, panic_in_a_visitor];
        for work in works {
            assert!(thread.blocked(|| std::thread::spawn(work).join()).is_err());
        }
        assert!(std::panic::catch_unwind(|| panic!("a planted bug")).is_err());
        thread.collect(Cause::Explicit);
        jdk::launch::finish(thread, Ok(true))
    }
    let output = in_child(panic_on_each_kind_of_thread, &[]);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !stderr.contains("crashed"), "{output:?}");
    assert_eq!(stderr.matches("a planted bug").count(), 4);
}

#[test]
fn a_host_that_aborts_on_its_own_panic_gets_no_report() {
    extern "C" fn cannot_unwind() {
        panic!("a planted bug");
    }
    fn abort() -> ! {
        let thread = start_vm();
        cannot_unwind();
        jdk::launch::finish(thread, Ok(true))
    }
    let output = in_child(abort, &[]);
    assert_eq!(output.status.signal(), Some(Signal::ABRT.0));
    assert!(!String::from_utf8_lossy(&output.stderr).contains("crashed"), "{output:?}");
}

#[test]
fn a_host_cannot_catch_a_panic_of_the_vm() {
    fn fail_a_check() -> ! {
        let thread = start_vm();
        let no_thread = thread.mirror(thread.vm.known().classes.object);
        let _ = std::panic::catch_unwind(AssertUnwindSafe(|| thread.set_current_thread(Some(no_thread))));
        jdk::launch::finish(thread, Ok(true))
    }
    assert_crashed(&in_child(fail_a_check, &[]), [CRASH, "is_instance_of"]);
}

#[test]
fn a_panic_does_not_unwind_a_collection() {
    fn panic_in_a_subscriber() -> ! {
        let mut thread = start_vm();
        thread.vm.events.pause_ended.subscribe(|_| panic!("a planted bug"));
        let _ = std::panic::catch_unwind(AssertUnwindSafe(|| thread.collect(Cause::Explicit)));
        jdk::launch::finish(thread, Ok(true))
    }
    assert_crashed(
        &in_child(panic_in_a_subscriber, &[]),
        ["bromo has crashed: a panic in the VM, or", "a planted bug"],
    );
}

/// Rust's own handler is behind the VM's, and its signal stack is small.
#[test]
fn a_memory_fault_in_a_host_has_a_report() {
    fn write_near_null() -> ! {
        let mut thread = start_vm();
        let class = thread.boot_class("jdk/internal/misc/Unsafe").unwrap();
        let instance = thread.call_static(class, "getUnsafe", "()Ljdk/internal/misc/Unsafe;", &[]).unwrap();
        let put = thread.method(class, "putInt", "(JI)V").unwrap();
        let _ = thread.call(put, &[instance, Value::Long(8), Value::Int(1)]);
        jdk::launch::finish(thread, Ok(true))
    }
    assert_crashed(&in_child(write_near_null, &[]), ["bromo has crashed: SIGSEGV", "Unsafe.putInt"]);
}

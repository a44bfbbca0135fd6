//! The compiler's threads, and the requests that wait for them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use bromo_layout::{Bci, Bytes, MethodId, Strength};
use bromo_runtime::events::{CodeInstalled, CodeOrigin, CompilationFailed};
use bromo_runtime::{Bailout, CompileRequest, OsrEntry};
use parking_lot::Condvar;

use super::tiering::Stage;
use super::view::View;
use super::{Compilation, State, installation};
use crate::code::{Optimized, PackedCode, SampleCount};
use crate::{Thread, Vm, panics};

const STACK_SIZE: Bytes = Bytes::mib(16);
/// A thread that has had no request for so long gives back the memory that it compiles in.
const IDLE_TIME: Duration = Duration::from_millis(20);

pub(super) struct Request {
    pub method: MethodId,
    osr: Option<OsrEntry>,
    since: Instant,
    ticks_then: u64,
}

impl Request {
    /// Calls and loop trips in each microsecond of its wait. The head start keeps a fresh request from looking cold.
    fn rate(&self, state: &State, now: Instant) -> f64 {
        let ticks = state.methods.get(&self.method).map_or(0, |history| history.ticks.saturating_sub(self.ticks_then));
        (ticks + 500) as f64 / ((now - self.since).as_micros() + 10_000) as f64
    }
}

/// Both conditions go with the lock of the [`State`].
#[derive(Default)]
pub(super) struct Queue {
    requested: Condvar,
    pub(super) finished: Condvar,
    threads: AtomicUsize,
}

pub(super) fn submit(vm: &'static Vm, state: &mut State, method: MethodId, osr: Option<OsrEntry>) {
    let ticks_then = state.history(&vm.compilation, method).ticks;
    state.requests.push(Request { method, osr, since: Instant::now(), ticks_then });
    wake_compiler(vm);
}

/// Threads start as they are needed.
fn wake_compiler(vm: &'static Vm) {
    let queue = &vm.compilation.queue;
    let add_one = |count| (count < vm.options.compiler_threads.max(1)).then_some(count + 1);
    if queue.requested.notify_one() || queue.threads.fetch_update(Ordering::SeqCst, Ordering::SeqCst, add_one).is_err()
    {
        return;
    }
    let work = || {
        // The name is only for monitoring.
        let _ = bromo_os::thread::set_name(b"Compiler");
        Thread::with_attached(|thread| {
            loop {
                thread.scope(compile_next);
            }
        });
    };
    if bromo_threads::spawn(STACK_SIZE, work).is_err() {
        queue.threads.fetch_sub(1, Ordering::SeqCst);
    }
}

pub(super) fn await_result(thread: &mut Thread, method: MethodId, entry: Option<Bci>) {
    let compilation = &thread.vm.compilation;
    let is_pending = |state: &mut State| {
        let is_requested = |history: &mut super::tiering::History| matches!(history.stage(entry), Stage::Requested);
        compilation.queue.threads.load(Ordering::SeqCst) > 0 && state.methods.get_mut(&method).is_some_and(is_requested)
    };
    thread.blocked(|| compilation.queue.finished.wait_while(&mut compilation.state.lock(), is_pending));
}

fn take_hottest(state: &mut State) -> Option<Request> {
    let now = Instant::now();
    let rates = state.requests.iter().map(|request| request.rate(state, now)).enumerate();
    let (index, _) = rates.max_by(|(_, one), (_, other)| one.total_cmp(other))?;
    Some(state.requests.swap_remove(index))
}

fn await_request(compilation: &Compilation) {
    let (requested, is_idle) = (&compilation.queue.requested, |state: &mut State| state.requests.is_empty());
    if requested.wait_while_for(&mut compilation.state.lock(), is_idle, IDLE_TIME).timed_out() {
        if let Some(compiler) = &compilation.compiler {
            compiler.release_memory();
        }
        requested.wait_while(&mut compilation.state.lock(), is_idle);
    }
}

fn compile_next(thread: &mut Thread) {
    let (vm, compilation) = (thread.vm, &thread.vm.compilation);
    thread.blocked(|| await_request(compilation));
    let Some((request, compiler)) = take_hottest(&mut compilation.state.lock()).zip(compilation.compiler.as_ref())
    else {
        return;
    };
    let (method, entry, started) = (request.method, request.osr.map(|osr| osr.bci), Instant::now());
    let view = View::new(thread, None);
    view.hold(method.class());
    let job = CompileRequest { body: view.read(method.body()), osr: request.osr, budget: vm.options.budget };
    let outcome = thread.blocked(|| panics::compile(&**compiler, &job, &view).map(PackedCode::from));
    let outcome = outcome.and_then(|code| install(thread, &job, code, &view));
    compilation.statistics.lock().note_compilation(started.elapsed());
    match &outcome {
        Ok(Some(code)) => vm.events.code_installed.publish(|| {
            let origin = CodeOrigin::Optimized { entry: (&job).into(), compile_time: started.elapsed() };
            CodeInstalled { start: code.start, size: code.size, origin }
        }),
        failed => {
            let bailout = failed.as_ref().err();
            match bailout {
                Some(_) => compilation.statistics.lock().note_bailout((&job).into()),
                None => compilation.statistics.lock().invalidated += 1,
            }
            vm.events.compilation_failed.publish(|| CompilationFailed { entry: (&job).into(), bailout });
        }
    }
    let mut state = compilation.state.lock();
    if let Some(history) = state.methods.get_mut(&method).filter(|_| !job.body.is_obsolete()) {
        history.has_panicked |= outcome.as_ref().is_err_and(|Bailout(why)| why == panics::PANICKED);
        match outcome {
            // Provisional code stays in use if it cannot be improved.
            _ if matches!(history.stage(entry), Stage::Installed(_)) => {}
            Ok(Some(_)) => {}
            Ok(None) => *history.stage(entry) = Stage::Absent,
            Err(bailout) => history.refuse(entry, bailout.0 == super::code_limit::FULL),
        }
    }
    compilation.queue.finished.notify_all();
}

/// `None` if an assumption has failed, or a class has been redefined, while the code was being compiled.
fn install(
    thread: &Thread,
    job: &CompileRequest,
    code: PackedCode,
    view: &View<'_>,
) -> Result<Option<Arc<Optimized>>, Bailout> {
    let Some(sources) = view.sources() else { return Ok(None) };
    let mirrors = view.mirrors();
    installation::install(thread, code, |start, mut code, assumptions| {
        code.objects = view.take_constants(code.objects, assumptions);
        for constant in &code.objects {
            // SAFETY: the cells are the code's own, and it is retired when one is cleared.
            unsafe { constant.0.set_strength(Strength::Unloadable) };
        }
        let mut code = Optimized::new(job.body.method, job.osr, start, code, mirrors, sources, SampleCount::default());
        code.folded = view.folded_references();
        code
    })
}

//! Gives the usual VM an inlining policy of its own, and prints the tree that the policy makes for one method.

use std::error::Error;
use std::sync::OnceLock;

use bromo::engine::{JavaResult, Thread, Value};
use bromo::installation::Installation;
use bromo::jit::{self, Optimizer};
use bromo::layout::profile::TypeCounts;
use bromo::options::VmOptions;
use bromo::runtime::{CallSiteFacts, InlineDecision, InlinePolicy, MethodPattern, Runtime};
use bromo::{Environment, assembly, jdk};

/// Inlines along the path that most calls take, whatever the size of the methods on it.
#[derive(Default)]
struct MainPathOnly {
    runtime: OnceLock<&'static dyn Runtime>,
}

impl MainPathOnly {
    /// Whether the callee's own optimised code has been thrown away. The facts of a site do not tell.
    fn is_unstable(&self, site: &CallSiteFacts) -> bool {
        let mut invalidations = 0;
        if let Some(runtime) = self.runtime.get() {
            runtime.with_compiler_view(&mut |view| invalidations = view.invalidations(site.callee.method));
        }
        invalidations > 0
    }
}

impl InlinePolicy for MainPathOnly {
    fn start(&self, runtime: &'static dyn Runtime) {
        self.runtime.get_or_init(|| runtime);
    }

    fn decide(&self, site: &CallSiteFacts) -> InlineDecision {
        match site.root_frequency {
            _ if site.recursion > 0 => InlineDecision::Call("it is recursive"),
            _ if self.is_unstable(site) => InlineDecision::Call("its code has been invalidated"),
            Some(frequency) if frequency > 0.5 => InlineDecision::Inline("it is on the main path"),
            Some(_) => InlineDecision::Call("it is off the main path"),
            None => InlineDecision::Call("nothing is known of it"),
        }
    }

    fn receivers_to_test(&self, seen: &TypeCounts) -> usize {
        let has_majority = seen.classes.first().is_some_and(|&(_, count)| 2 * u64::from(count) > seen.total());
        has_majority.into()
    }
}

fn make_hot(thread: &mut Thread) -> JavaResult<()> {
    let class = thread.boot_class("java/lang/Long")?;
    for number in 0..10_000 {
        thread.scope(|thread| {
            thread.call_static(class, "toHexString", "(J)Ljava/lang/String;", &[Value::Long(number)]).map(drop)
        })?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let environment = Environment::of_process();
    let options = VmOptions::parse(&["-Xbatch".into()], &environment, &mut std::io::stderr())?;
    let mut parts = assembly::parts(&Installation::find(&environment, jdk::SUPPORTED_RELEASES)?, &options)?;

    let mut settings = jit::Options::default();
    settings.print_inlining.set(MethodPattern::new("java.lang.Long", "toHexString", "")?, true);
    parts.compiler = Some(Box::new(Optimizer::new(settings, Box::new(MainPathOnly::default()))));

    let mut thread = assembly::start(parts)?;
    make_hot(&mut thread).map_err(|_| jdk::launch::describe_exception(&mut thread))?;
    jdk::launch::finish(thread, Ok(true))
}

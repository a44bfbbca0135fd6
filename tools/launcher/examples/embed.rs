//! Builds a VM from its parts, with an inlining policy of its own, and calls a Java method.

use std::error::Error;

use bromo::engine::{JavaResult, Options, Parts, Thread, Value, Vm};
use bromo::gc::{AdaptiveDirector, HeapOptions, RegionCollector};
use bromo::installation::Installation;
use bromo::jdk::{self, Jdk, Settings};
use bromo::jit::Optimizer;
use bromo::layout::Bytes;
use bromo::runtime::{CallSiteFacts, InlineDecision, InlinePolicy};

struct InlineShortMethods;

impl InlinePolicy for InlineShortMethods {
    fn decide(&self, site: &CallSiteFacts) -> InlineDecision {
        if site.callee.code.len() <= 35 && site.depth < 5 {
            InlineDecision::Inline("short")
        } else {
            InlineDecision::Call("long")
        }
    }
}

/// `Long.toString(number, radix)`
fn in_radix(thread: &mut Thread, number: i64, radix: i32) -> JavaResult<String> {
    let class = thread.boot_class("java/lang/Long")?;
    let result =
        thread.call_static(class, "toString", "(JI)Ljava/lang/String;", &[Value::Long(number), Value::Int(radix)])?;
    Ok(result.object().map(|string| string.to_text(thread)).unwrap_or_default())
}

fn main() -> Result<(), Box<dyn Error>> {
    let installed = Installation::find(&bromo::Environment::of_process(), jdk::SUPPORTED_RELEASES)?;
    let heap = HeapOptions::new(Bytes::mib(64), 1);
    let mut thread = Vm::start(Parts {
        options: Options::default(),
        library: Jdk::open(Settings::new(installed.home, installed.feature_release))?,
        collector: Box::new(RegionCollector::new(heap, Box::new(AdaptiveDirector))?),
        archive: None,
        compiler: Some(Box::new(Optimizer::new(Default::default(), Box::new(InlineShortMethods)))),
    })?;
    jdk::boot(&mut thread)?;

    let text = in_radix(&mut thread, 19_767_408, 36).map_err(|_| jdk::launch::describe_exception(&mut thread))?;
    println!("19767408 in base 36 is {text}");
    jdk::launch::finish(thread, Ok(true))
}

//! Compilations, inlining and deoptimisations, whose events share the number of the compilation.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::budget::Budget;
use super::inlining::{self, Call};
use super::names::{Method, Names, source_name};
use super::value::Value;
use crate::compiler::{Compilation, CompileTask, Deoptimization};
use crate::run::Run;

#[derive(Default)]
pub struct Code {
    methods: HashMap<i32, Rc<Method>>,
    tasks: Vec<CompileTask>,
    calls: BTreeMap<i32, Vec<Call>>,
    /// Each names the method of its trap, until that of its compilation is known.
    deoptimizations: Vec<(i32, Deoptimization)>,
}

/// The page repeats the method's name for each event, so each is charged for it.
fn method(event: Value, field: &str, names: &mut Names, budget: &Budget) -> Result<Rc<Method>> {
    let method = names.method(event.get(field)?)?;
    budget.keep(method.class.len() + method.name.len() + method.descriptor.len())?;
    Ok(method)
}

impl Code {
    pub fn add_compilation(&mut self, event: Value, names: &mut Names, budget: &Budget) -> Result<()> {
        let method = method(event, "method", names, budget)?;
        self.tasks.push(CompileTask {
            time: event.start()?,
            length: event.duration()?,
            method: method.to_string(),
            level: event.int("compileLevel")?,
            is_osr: event.flag("isOsr")?,
            // The JDK spells it so.
            code_size: event.flag("succeded")?.then_some(event.integer("codeSize")?),
        });
        self.methods.insert(event.int("compileId")?, method);
        Ok(())
    }

    pub fn add_inlining(&mut self, event: Value, names: &mut Names, budget: &Budget) -> Result<()> {
        let callee = event.inner("callee")?;
        let call = Call {
            time: event.start()?,
            caller: method(event, "caller", names, budget)?,
            callee: Method {
                class: source_name(&callee.text("type")?).into(),
                name: callee.text("name")?,
                descriptor: callee.text("descriptor")?,
                is_hidden: false,
            },
            bci: event.int("bci")?,
            is_inlined: event.flag("succeeded")?,
            reason: event.text("message")?,
        };
        self.calls.entry(event.int("compileId")?).or_default().push(call);
        Ok(())
    }

    pub fn add_deoptimization(&mut self, event: Value, names: &mut Names, budget: &Budget) -> Result<()> {
        let method = method(event, "method", names, budget)?.to_string();
        let line = match event.int("lineNumber")? {
            line @ 1.. => format!(", line {line}"),
            _ => String::new(),
        };
        let (bci, reason, action) = (event.int("bci")?, event.text("reason")?, event.text("action")?);
        let cause = format!("at {method} @ {bci}{line}: {reason} ({action})");
        self.deoptimizations.push((event.int("compileId")?, Deoptimization { time: event.start()?, method, cause }));
        Ok(())
    }

    pub fn finish(mut self, origin: Duration, budget: &Budget, run: &mut Run) -> Result<()> {
        for (number, mut calls) in self.calls {
            calls.sort_by_key(|call| call.time);
            let root = self.methods.entry(number).or_insert_with(|| calls[0].caller.clone());
            let (time, sites) = (calls[0].time.saturating_sub(origin), inlining::sites(root, &calls));
            run.compilations.push(Compilation { time, method: root.to_string(), sites });
        }
        for (number, mut event) in self.deoptimizations {
            if let Some(compiled) = self.methods.get(&number) {
                event.method = compiled.to_string();
                budget.keep(event.method.len())?;
            }
            run.deoptimizations.push(Deoptimization { time: event.time.saturating_sub(origin), ..event });
        }
        for task in self.tasks {
            run.compile_tasks.push(CompileTask { time: task.time.saturating_sub(origin), ..task });
        }
        run.compilations.sort_by_key(|compilation| compilation.time);
        run.deoptimizations.sort_by_key(|event| event.time);
        run.compile_tasks.sort_by_key(|task| task.time);
        Ok(())
    }
}

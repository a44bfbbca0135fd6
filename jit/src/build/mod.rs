//! Builds a graph from bytecode, in one pass that also inlines.
//!
//! The builder interprets bytecode abstractly: its frames hold [`Value`]s. It speculates wherever the profile allows
//! and the same speculation has not failed before, so each deoptimisation leads to code that cannot repeat it.

mod arrays;
mod branches;
mod calls;
mod checks;
mod exceptions;
mod frame;
mod inlining;
mod instructions;
mod intrinsics;
mod method;
mod monitors;
mod objects;
mod paths;
mod plan;
mod revision;
mod states;
mod summary;

use std::rc::Rc;

use bromo_classfile::bytecode::Kind;
use bromo_classfile::descriptor;
use bromo_classfile::flow::Types;
use bromo_layout::frame::SLOT_SIZE;
use bromo_layout::{BasicType, BodyId};
use bromo_runtime::{Bailout, OsrEntry};

use crate::compilation::Compilation;
use crate::ir::{Access, Binary, Exit, Graph, ObjectType, Place, Region, Stamp, Value};
use crate::reduce::Reducer;
use frame::Frame;
use inlining::{Callees, Inlined};
use method::Scope;
use plan::Plan;
use revision::Revision;
use states::Checkpoint;

/// After so many invalidations, a method is compiled without optional speculation.
const MAX_INVALIDATIONS: u32 = 12;

/// Why the builder does not go on to the next instruction.
enum Stop {
    /// Control has gone elsewhere.
    Ended,
    /// The method has an instruction that only unoptimised code can run.
    Uncompilable(BodyId, &'static str),
    TooLarge,
}

type Flow<T = ()> = Result<T, Stop>;

/// Takes the end of a path for a normal outcome.
fn until_ended<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Ended) => Ok(None),
        other => other.map(Some),
    }
}

pub fn build(compilation: &Compilation<'_>) -> Result<Graph, Bailout> {
    let mut callees = Callees::default();
    let graph = attempt(compilation, &Revision::default(), &mut callees)?;
    let tree = compilation.tree.borrow().decided();
    let Some(decisions) = compilation.policy.review(&tree) else { return Ok(graph) };
    drop(graph);
    attempt(compilation, &Revision::new(&tree, decisions), &mut callees)
}

/// Starts again whenever a callee turns out not to be compilable.
fn attempt(compilation: &Compilation<'_>, revision: &Revision, callees: &mut Callees) -> Result<Graph, Bailout> {
    loop {
        let mut graph = Graph::default();
        graph.new_block();
        compilation.tree.take();
        match Builder::new(&mut graph, compilation, revision, callees).build_root() {
            Ok(()) | Err(Stop::Ended) => return Ok(graph),
            Err(Stop::Uncompilable(body, why)) if body == compilation.request.body => return Err(Bailout(why.into())),
            Err(Stop::Uncompilable(body, _)) => callees.uncompilable.push(body),
            Err(Stop::TooLarge) => return Err(Bailout("the graph is larger than MaxNodeLimit".into())),
        }
    }
}

struct Builder<'a> {
    ir: Reducer<'a>,
    compilation: &'a Compilation<'a>,
    /// The method being compiled, then those being inlined into it.
    scopes: Vec<Scope>,
    checkpoint: Option<Checkpoint>,
    has_allocated: bool,
    has_vectors: bool,
    revision: &'a Revision,
    callees: &'a mut Callees,
    inlined: Inlined,
    is_optimistic: bool,
}

impl<'a> Builder<'a> {
    fn new(
        graph: &'a mut Graph,
        compilation: &'a Compilation<'a>,
        revision: &'a Revision,
        callees: &'a mut Callees,
    ) -> Self {
        Self {
            ir: Reducer::new(graph, compilation.view),
            compilation,
            scopes: Vec::new(),
            checkpoint: None,
            has_allocated: false,
            has_vectors: false,
            revision,
            callees,
            inlined: Inlined::default(),
            is_optimistic: compilation.view.invalidations(compilation.request.body.method) < MAX_INVALIDATIONS,
        }
    }

    fn build_root(&mut self) -> Flow {
        let request = self.compilation.request;
        let body = request.body;
        let plan = Plan::new(body, request.osr.map(|osr| osr.bci), self.ir.view.is_for_debugging());
        let plan = Rc::new(plan.map_err(|why| Stop::Uncompilable(body, why))?);
        let frame = match request.osr {
            Some(entry) => self.osr_frame(&plan, entry)?,
            None => {
                let parameters = self.parameters(body);
                Frame::at_entry(body, &self.by_slot(&parameters))
            }
        };
        for exit in self.build_method(plan, frame, Some(1.0))? {
            let result = exit.frame.result();
            self.ir.graph[exit.path.block].exit = Exit::Return(result);
        }
        Ok(())
    }

    fn parameters(&mut self, body: BodyId) -> Vec<Value> {
        let receiver = (!body.flags.is_static()).then(|| match body.class.is_interface() {
            true => Stamp::NON_NULL,
            false => Stamp::Reference(ObjectType::subtype_of(body.class).non_null()),
        });
        // Verification lets a caller pass any int for a byte, a char or a boolean.
        let declared = descriptor::parameters(body.method.descriptor.bytes()).map(|ty| match ty.basic_type {
            BasicType::Reference => self.declared_stamp(body.class, ty.descriptor),
            primitive => Stamp::of_type(primitive).unrestricted(),
        });
        let stamps: Vec<_> = receiver.into_iter().chain(declared).collect();
        stamps.into_iter().map(|stamp| self.ir.graph.add_param(Graph::ENTRY, stamp)).collect()
    }

    fn osr_frame(&mut self, plan: &Plan, entry: OsrEntry) -> Flow<Frame> {
        let code = plan.body.flow_body();
        let types = Types::new(&code, &plan.blocks).at(&code, &plan.blocks, entry.bci);
        let types = types.filter(|types| types.stack.is_empty() && plan.starts_at(entry.bci));
        let types = types.ok_or(Stop::Uncompilable(plan.body, "there is no loop to enter"))?;

        let locals = self.ir.graph.add_param(Graph::ENTRY, Stamp::LONG);
        let mut frame = Frame::at_entry(plan.body, &[]).with_unknown_locks(entry.locks);
        for local in plan.live_locals(entry.bci).ones() {
            if let Some(kind) = types.locals.get(local).and_then(|slot| slot.kind()) {
                frame.slots[local] = Some(self.load_osr_local(locals, local, kind));
            }
        }
        Ok(frame)
    }

    fn load_osr_local(&mut self, locals: Value, index: usize, kind: Kind) -> Value {
        let address = [self.ir.null(), self.ir.binary_with(Binary::Add, locals, index as i64 * i64::from(SLOT_SIZE))];
        self.ir.load(Access::plain(Place::Raw(Region::Anywhere), kind.basic_type()), &address, Stamp::of_kind(kind))
    }
}

//! Partial escape analysis, after Stadler, Würthinger and Mössenböck (2014).
//!
//! An allocation starts out *virtual*: its fields are values, and its monitor is only counted. It is *materialised* just
//! before an instruction that needs the object itself, on that path alone. Frame states name a virtual object as an
//! [`Op::Virtual`], which the engine allocates and locks if it deoptimises.
//!
//! A walk over the blocks assumes the best, and writes its result aside. If it finds that it was wrong, it adds to the
//! [`Rules`], and another walk starts.

mod heap;
mod instructions;
mod liveness;
mod materialize;
mod merge;
mod states;

use bromo_layout::{BasicType, ClassKind};
use bromo_runtime::CompilerView;
use cranelift_entity::{EntitySet, SecondaryMap};
use foldhash::{HashMap, HashSet};

use crate::analysis::Cfg;
use crate::ir::{Block, Exit, Graph, Op, Shape, State, Value, Values};
use heap::{Form, Heap};
use liveness::Liveness;
use merge::MergePlan;
use states::Translation;

const MAX_FIELDS: usize = 32;
/// These bound the time that the analysis takes.
const MAX_OBJECTS: usize = 200;
const MAX_WALKS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gain {
    /// Allocations have at most moved towards their uses.
    Moved,
    /// Some instruction has gone, so more may fold.
    Removed,
}

/// Changes the graph only if that gains at least so much.
pub fn replace_scalars(graph: &mut Graph, cfg: &Cfg, view: &dyn CompilerView, least: Gain) -> Option<Gain> {
    let mut rules = Rules::new(graph, cfg)?;
    let mut liveness = Liveness::default();
    for _ in 0..MAX_WALKS {
        let mut walk = Walk::new(graph, cfg, view, &mut rules, &mut liveness);
        for &block in cfg.order() {
            walk.block(block);
        }
        if !walk.has_failed {
            return walk.gain().filter(|&gain| gain >= least).inspect(|_| walk.commit());
        }
    }
    None
}

/// What a walk may assume.
#[derive(Default)]
struct Rules {
    /// The allocations that may be virtual.
    candidates: EntitySet<Value>,
    /// The parameters that may not.
    real_params: EntitySet<Value>,
    /// Loop headers, each with an object that must be materialised before it.
    real_before: HashSet<(Block, Value)>,
}

impl Rules {
    /// `None` if there is nothing to analyse.
    fn new(graph: &Graph, cfg: &Cfg) -> Option<Self> {
        let (mut rules, mut count, mut has_vectors) = (Self::default(), 0, false);
        for &value in cfg.order().iter().flat_map(|&block| &graph[block].body) {
            if graph[value].op == Op::Caught {
                rules.candidates.remove(graph[value].args[0]);
            } else if matches!(graph[value].op, Op::BoxVector(_) | Op::Rebox(_)) {
                rules.candidates.insert(value);
                has_vectors = true;
            } else if count < MAX_OBJECTS && field_types(graph, value).is_some() {
                rules.candidates.insert(value);
                count += 1;
            }
        }
        (count > 0 || has_vectors).then_some(rules)
    }
}

/// The types of an allocation's fields, if it is small and nothing but its fields tell of it.
fn field_types(graph: &Graph, value: Value) -> Option<Vec<BasicType>> {
    let fields: Vec<_> = match graph[value].op {
        Op::New(class) => {
            let is_plain = class.kind == ClassKind::Instance && class.reference_kind.is_none();
            let is_plain = is_plain && !class.has_finalizer && !class.flags.is_abstract();
            is_plain.then(|| class.instance_fields().map(|field| field.basic_type).collect())?
        }
        Op::NewArray(class) => {
            let length = usize::try_from(graph.integer(graph[value].args[0])?).ok();
            vec![class.element_type; length.filter(|&length| length <= MAX_FIELDS)?]
        }
        Op::Box(_) => Vec::new(),
        _ => return None,
    };
    (fields.len() <= MAX_FIELDS).then_some(fields)
}

/// What a block is to become, and the objects at its end so far.
#[derive(Clone, Default)]
struct Draft {
    params: Vec<Value>,
    body: Vec<Value>,
    exit_args: Values,
    heap: Heap,
}

/// An object is known by the allocation or parameter that gives it.
struct Walk<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    view: &'a dyn CompilerView,
    rules: &'a mut Rules,
    liveness: &'a mut Liveness,
    forms: SecondaryMap<Value, Option<Form>>,
    /// How often each object has been materialised.
    objects: HashMap<Value, usize>,
    /// What the loads, tests and parameters that have gone stand for.
    aliases: SecondaryMap<Value, Option<Value>>,
    /// Those of them that stand for objects.
    other_names: Vec<Value>,
    drafts: SecondaryMap<Block, Draft>,
    /// New operands and states for instructions that stay.
    edits: Vec<(Value, Values, Option<State>)>,
    headers: HashMap<Block, MergePlan>,
    translation: Translation,
    has_removed: bool,
    has_failed: bool,
}

impl<'a> Walk<'a> {
    fn new(
        graph: &'a mut Graph,
        cfg: &'a Cfg,
        view: &'a dyn CompilerView,
        rules: &'a mut Rules,
        liveness: &'a mut Liveness,
    ) -> Self {
        Self {
            drafts: SecondaryMap::with_capacity(graph.blocks.len()),
            graph,
            cfg,
            view,
            rules,
            liveness,
            forms: SecondaryMap::new(),
            objects: HashMap::default(),
            aliases: SecondaryMap::new(),
            other_names: Vec::new(),
            edits: Vec::new(),
            headers: HashMap::default(),
            translation: Translation::default(),
            has_removed: false,
            has_failed: false,
        }
    }

    fn block(&mut self, block: Block) {
        self.enter(block);
        self.translation.clear();
        for index in 0..self.graph[block].body.len() {
            self.instruction(block, self.graph[block].body[index]);
        }
        match self.graph[block].exit {
            Exit::Goto(header, _) if self.cfg.position(header) <= self.cfg.position(block) => {
                self.close_loop(block, header);
            }
            Exit::Goto(..) => {}
            ref exit => {
                let args = Values::from_slice(exit.args());
                self.drafts[block].exit_args = args.into_iter().map(|arg| self.materialize(block, arg)).collect();
            }
        }
    }

    /// The value or object that `value` stands for.
    fn name(&self, value: Value) -> Value {
        self.aliases[value].unwrap_or(value)
    }

    fn alias(&mut self, value: Value, meaning: Value) {
        self.aliases[value] = Some(meaning);
        self.other_names.extend(self.forms[meaning].map(|_| value));
        self.has_removed = true;
    }

    fn form(&self, object: Value) -> Form {
        self.forms[object].expect("each object has a form")
    }

    /// Whether it never changes, and may or may not be the same object as another with its contents.
    fn is_box(&self, object: Value) -> bool {
        matches!(self.form(object).shape, Shape::Box(_) | Shape::Vector(_))
    }

    fn track(&mut self, block: Block, object: Value, form: Form, fields: Values) {
        self.forms[object] = Some(form);
        self.objects.insert(object, 0);
        self.drafts[block].heap.set_virtual(object, fields);
    }

    /// Later walks leave this object where it is.
    fn pin(&mut self, object: Value) {
        self.rules.candidates.remove(object);
        self.rules.real_params.insert(object);
        self.has_failed = true;
    }

    fn gain(&self) -> Option<Gain> {
        let has_removed = self.has_removed || self.objects.values().any(|&count| count == 0);
        (!self.objects.is_empty()).then_some(if has_removed { Gain::Removed } else { Gain::Moved })
    }

    fn commit(mut self) {
        for (value, args, state) in self.edits {
            (self.graph[value].args, self.graph[value].state) = (args, state);
        }
        for &block in self.cfg.order() {
            let Draft { params, body, exit_args, .. } = std::mem::take(&mut self.drafts[block]);
            params.iter().chain(&body).for_each(|&value| self.graph[value].block = Some(block));
            (self.graph[block].params, self.graph[block].body) = (params, body);
            match &mut self.graph[block].exit {
                Exit::Goto(_, args) => *args = exit_args,
                exit => exit.args_mut().copy_from_slice(&exit_args),
            }
        }
    }
}

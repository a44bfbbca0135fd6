//! Scalar replacement: an object that is only read and written in place becomes one value for each field.
//!
//! Frame states may name it too. There it turns into an [`Op::Virtual`], which the engine allocates if it deoptimises.
//! An object that is stored into such an object is free to go in the next round.

use bromo_classfile::bytecode::Kind;
use bromo_layout::{BasicType, ClassKind};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::Cfg;
use crate::ir::{Access, Block, Exit, Graph, Literal, Op, Place, Shape, Substitution, Value, Values};

const MAX_FIELDS: usize = 32;

/// The objects in scope, each with what its fields hold.
type Objects = Vec<(Value, Values)>;

/// Whether any object was replaced.
pub fn replace_scalars(graph: &mut Graph, cfg: &Cfg) -> bool {
    let confined = find_confined(graph, cfg);
    if confined.is_empty() {
        return false;
    }
    let mut replacer = Replacer {
        graph,
        cfg,
        confined,
        at_ends: SecondaryMap::new(),
        carried: SecondaryMap::new(),
        substitution: Substitution::default(),
    };
    cfg.order().iter().for_each(|&block| replacer.block(block));
    true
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

/// Which field of its object a load or store reaches, if that object is an allocation and the field is known.
fn field_index(graph: &Graph, access: Access, args: &[Value]) -> Option<usize> {
    let object = &graph[*args.first()?];
    match (access.place, object.op) {
        (Place::Field(field), Op::New(class)) => class.instance_fields().position(|other| other == field),
        (Place::Element, Op::NewArray(class)) if Kind::of(class.element_type) == Kind::of(access.ty) => {
            let (index, length) = (graph.integer(args[1])?, graph.integer(object.args[0])?);
            (0..length).contains(&index).then_some(index as usize)
        }
        _ => None,
    }
}

fn find_confined(graph: &Graph, cfg: &Cfg) -> EntitySet<Value> {
    let (mut allocations, mut escaped) = (Vec::new(), EntitySet::new());
    for &block in cfg.order() {
        for &value in &graph[block].body {
            let node = &graph[value];
            let is_in_place = match node.op {
                Op::Load(access) | Op::Store(access) => field_index(graph, access, &node.args).is_some(),
                Op::New(_) | Op::NewArray(_) | Op::Box(_) => {
                    allocations.push(value);
                    false
                }
                _ => false,
            };
            escaped.extend(node.args.iter().copied().skip(is_in_place.into()));
        }
        escaped.extend(graph[block].exit.args().iter().copied());
    }
    let mut confined = EntitySet::new();
    confined.extend(
        allocations.into_iter().filter(|&object| !escaped.contains(object) && field_types(graph, object).is_some()),
    );
    confined
}

struct Replacer<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    confined: EntitySet<Value>,
    at_ends: SecondaryMap<Block, Objects>,
    /// For a loop header, the fields that its new parameters stand for.
    carried: SecondaryMap<Block, Vec<(Value, usize)>>,
    /// For the fields as they are now.
    substitution: Substitution,
}

impl Replacer<'_> {
    fn block(&mut self, block: Block) {
        let mut objects = self.merge(block);
        self.substitution.clear();
        let mut body = std::mem::take(&mut self.graph[block].body);
        body.retain(|&value| self.instruction(value, &mut objects));
        self.graph[block].body = body;

        if let Exit::Goto(header, args) = &mut self.graph[block].exit
            && self.cfg.position(*header) <= self.cfg.position(block)
        {
            args.extend(self.carried[*header].iter().map(|&(object, index)| fields_of(&objects, object)[index]));
        }
        self.at_ends[block] = objects;
    }

    /// False if the instruction goes.
    fn instruction(&mut self, value: Value, objects: &mut Objects) -> bool {
        let node = &self.graph[value];
        if let Op::Load(access) | Op::Store(access) = node.op
            && let Some((_, fields)) = objects.iter_mut().find(|(object, _)| node.args.first() == Some(object))
            && let Some(index) = field_index(self.graph, access, &node.args)
        {
            if matches!(node.op, Op::Load(_)) {
                self.graph.replace(value, fields[index]);
            } else {
                fields[index] = node.args[node.args.len() - 1];
                self.substitution.clear();
            }
            return false;
        }
        if self.confined.contains(value) && matches!(node.op, Op::Box(_)) {
            objects.push((value, node.args.clone()));
            return false;
        }
        if let Some(types) = self.confined.contains(value).then(|| field_types(self.graph, value)).flatten() {
            objects.push((value, types.into_iter().map(|ty| self.graph.constant(zero(ty))).collect()));
            return false;
        }
        if let Some(state) = node.state.filter(|_| !objects.is_empty()) {
            let mut virtualize = |graph: &mut Graph, value: Value| {
                let shape = match graph[value].op {
                    Op::New(class) | Op::NewArray(class) => Shape::Object(class),
                    Op::Box(class) => Shape::Box(class),
                    _ => return None,
                };
                let (_, fields) = objects.iter().find(|&&(object, _)| object == value)?;
                Some(graph.new_node(Op::Virtual(shape), fields, graph[value].stamp, None))
            };
            self.graph[value].state = Some(self.substitution.apply(self.graph, state, &mut virtualize));
        }
        true
    }

    /// The objects at the start of a block. Fields that differ between the ways into it become parameters.
    fn merge(&mut self, block: Block) -> Objects {
        let sources: Vec<_> = self.cfg.forward_predecessors(block).collect();
        let Some((&first, others)) = sources.split_first() else { return Objects::new() };
        let mut objects = self.at_ends[first].clone();
        objects.retain(|(object, _)| {
            others.iter().all(|&from| self.at_ends[from].iter().any(|(other, _)| other == object))
        });
        let written = if objects.is_empty() { Vec::new() } else { self.written_in_loop(block) };

        for (object, fields) in &mut objects {
            for (index, field) in fields.iter_mut().enumerate() {
                let is_carried = written.contains(&(*object, index));
                if !is_carried && others.iter().all(|&from| fields_of(&self.at_ends[from], *object)[index] == *field) {
                    continue;
                }
                for &from in &sources {
                    if let Exit::Goto(_, args) = &mut self.graph[from].exit {
                        args.push(fields_of(&self.at_ends[from], *object)[index]);
                    }
                }
                *field = self.graph.add_param(block, self.graph[*field].stamp.unrestricted());
                self.carried[block].extend(is_carried.then_some((*object, index)));
            }
        }
        objects
    }

    fn written_in_loop(&self, header: Block) -> Vec<(Value, usize)> {
        let region = self.cfg.loops().iter().filter(|region| region.header == header);
        let instructions =
            region.flat_map(|region| self.cfg.blocks_of(region)).flat_map(|&block| &self.graph[block].body);
        let written = |&value: &Value| {
            let node = &self.graph[value];
            let Op::Store(access) = node.op else { return None };
            Some((node.args[0], field_index(self.graph, access, &node.args)?))
        };
        instructions.filter_map(written).collect()
    }
}

fn fields_of(objects: &Objects, object: Value) -> &[Value] {
    objects.iter().find(|&&(other, _)| other == object).map_or(&[], |(_, fields)| fields)
}

fn zero(ty: BasicType) -> Literal {
    match ty {
        BasicType::Long => Literal::Long(0),
        BasicType::Float => Literal::Float(0),
        BasicType::Double => Literal::Double(0),
        BasicType::Reference => Literal::Null,
        _ => Literal::Int(0),
    }
}

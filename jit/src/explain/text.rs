//! The text form, which `-XX:+PrintIR` shows.

use std::fmt::{self, Display, Formatter};

use crate::analysis::Cfg;
use crate::ir::{Access, Exit, Graph, Literal, Op, Range, Stamp, State, Value, VectorOp};

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cfg = Cfg::new(self);
        let frequencies = cfg.frequencies(self);
        for &block in cfg.order() {
            let params: Vec<_> = self[block].params.iter().map(|&p| format!("{p}: {}", self[p].stamp)).collect();
            writeln!(f, "{block}({}):  ; frequency {:.3}", params.join(", "), frequencies[block])?;
            for &value in &self[block].body {
                self.write_instruction(f, value)?;
            }
            self.write_exit(f, &self[block].exit)?;
        }
        Ok(())
    }
}

impl Graph {
    fn write_instruction(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let node = &self[value];
        write!(f, "    ")?;
        if node.stamp != Stamp::Void {
            write!(f, "{value}: {} = ", node.stamp)?;
        }
        match node.op {
            Op::Vector(VectorOp::Constant(table), lanes) => {
                write!(f, "{:?}", Vec::from_iter(lanes.numbers_in(&self.tables[table])))
            }
            op => write!(f, "{op}"),
        }?;
        if !node.args.is_empty() {
            write!(f, " {}", self.operands(&node.args))?;
        }
        if let Some(state) = node.state {
            write!(f, "  ; {}", self.state_text(state))?;
        }
        writeln!(f)
    }

    fn write_exit(&self, f: &mut Formatter<'_>, exit: &Exit) -> fmt::Result {
        let args = self.operands(exit.args());
        match exit {
            Exit::Unreachable => writeln!(f, "    Unreachable"),
            Exit::Goto(target, _) => writeln!(f, "    Goto {target}({args})"),
            Exit::Branch { targets: [yes, no], probability, .. } => {
                writeln!(f, "    Branch {args} ? {yes} : {no}  ; {probability:.3}")
            }
            Exit::Switch(switch) => {
                write!(f, "    Switch {args}")?;
                for &(key, target) in &switch.cases {
                    write!(f, ", {key}: {}", switch.targets[target])?;
                }
                writeln!(f, ", else {}", switch.targets[0])
            }
            Exit::Return(_) => writeln!(f, "    Return {args}"),
            Exit::Unwind(_) => writeln!(f, "    Unwind {args}"),
        }
    }

    fn state_text(&self, state: State) -> String {
        let frames = self.frames(state).map(|frame| {
            let slots = self[frame].slots.iter().map(|slot| slot.map_or("_".into(), |value| self.operand(value)));
            let (name, bci, slots) =
                (self[frame].body.method.name, self[frame].bci, slots.collect::<Vec<_>>().join(" "));
            match (self[frame].locks, self[frame].elided.count_ones()) {
                (0, _) => format!("{name}@{bci} [{slots}]"),
                (locks, 0) => format!("{name}@{bci} [{slots}] locks {locks}"),
                (locks, elided) => format!("{name}@{bci} [{slots}] locks {locks} elided {elided}"),
            }
        });
        frames.collect::<Vec<_>>().join(" in ")
    }

    fn operands(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.operand(value)).collect::<Vec<_>>().join(", ")
    }

    fn operand(&self, value: Value) -> String {
        match self[value].op {
            Op::Constant(literal) => literal.to_string(),
            Op::Virtual(_) => format!("{value}{{{}}}", self.operands(&self[value].args)),
            _ => value.to_string(),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Op::Unary(op) => write!(f, "{op:?}"),
            Op::Binary(op) => write!(f, "{op:?}"),
            Op::Compare(relation) => write!(f, "{relation:?}"),
            Op::Vector(VectorOp::Unary(op), lanes) => write!(f, "{op:?} {lanes:?}"),
            Op::Vector(VectorOp::Binary(op), lanes) => write!(f, "{op:?} {lanes:?}"),
            Op::Vector(op, lanes) => write!(f, "{op:?} {lanes:?}"),
            Op::Load(access) => write!(f, "Load {access}"),
            Op::Store(access) => write!(f, "Store {access}"),
            Op::Guard { expected, speculation } => {
                write!(f, "Guard({speculation:?}){}", if expected { "" } else { " not" })
            }
            op => write!(f, "{op:?}"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.is_plain() {
            write!(f, "{:?} ", self.order)?;
        }
        write!(f, "{:?}", self.place)
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(number) => write!(f, "{number}"),
            Self::Long(number) => write!(f, "{number}L"),
            Self::Float(bits) => write!(f, "{:?}f", f32::from_bits(bits)),
            Self::Double(bits) => write!(f, "{:?}", f64::from_bits(bits)),
            Self::Null => write!(f, "null"),
            Self::Object(_, class) => write!(f, "<{class}>"),
            Self::Class(class) => write!(f, "class {class}"),
        }
    }
}

impl Display for Stamp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Void => write!(f, "void"),
            Self::Int(Range::INT) => write!(f, "int"),
            Self::Long(Range::LONG) => write!(f, "long"),
            Self::Int(Range { min, max }) => write!(f, "int[{min}, {max}]"),
            Self::Long(Range { min, max }) => write!(f, "long[{min}, {max}]"),
            Self::Float => write!(f, "float"),
            Self::Double => write!(f, "double"),
            Self::Vector(bytes) => write!(f, "vector{}", 8 * u32::from(bytes)),
            Self::Reference(object) => {
                let exact = if object.is_exact { "=" } else { "" };
                let nullable = if object.is_non_null { "" } else { "?" };
                match object.class {
                    Some(class) => write!(f, "{exact}{class}{nullable}"),
                    None => write!(f, "ref{nullable}"),
                }
            }
        }
    }
}

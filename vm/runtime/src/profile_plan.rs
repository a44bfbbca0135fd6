//! Which instructions of a method get counters.

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_layout::profile::{Site, SiteKind, TYPE_COUNTERS};
use bromo_layout::{Bci, Body};

/// The sites of a prepared body, and how many counters they take together.
pub fn plan_profile(body: &Body) -> (Vec<Site>, usize) {
    let mut sites = Vec::new();
    let mut counters = 0;
    for (bci, instruction) in bytecode::instructions(&body.code) {
        if let Some((kind, count)) = counters_of(bci, &instruction) {
            sites.push(Site { bci, first: counters as u32, kind });
            counters += count;
        }
    }
    (sites, counters)
}

fn counters_of(bci: Bci, instruction: &Instruction<'_>) -> Option<(SiteKind, usize)> {
    use Instruction::*;
    Some(match *instruction {
        If(..) | IfIcmp(..) | IfAcmp(..) | IfNull(_) | IfNonNull(_) => (SiteKind::Branch, 2),
        TableSwitch(switch) => (SiteKind::Switch, 1 + switch.cases().len()),
        LookupSwitch(switch) => (SiteKind::Switch, 1 + switch.cases().len()),
        Invoke(InvokeKind::Virtual | InvokeKind::Interface, _) | CheckCast(_) | InstanceOf(_) => {
            (SiteKind::Types, TYPE_COUNTERS)
        }
        Invoke(..) => (SiteKind::Count, 1),
        Goto(target) if target <= bci => (SiteKind::Count, 1),
        _ => return None,
    })
}

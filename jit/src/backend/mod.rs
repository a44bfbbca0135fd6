//! From the graph to machine code: selection, register allocation, reference maps, layout and emission.

mod allocate;
mod layout;
mod lir;
mod moves;
mod records;
mod references;
mod splitting;
mod x64;

use bromo_layout::Bytes;
use bromo_runtime::{Bailout, CompiledCode};

use crate::analysis::Cfg;
use crate::compilation::Compilation;
use crate::ir::Graph;
pub use allocate::release_tables;
use layout::Layout;
use records::{Records, SaveArea};

pub fn generate(graph: &Graph, cfg: &Cfg, compilation: &Compilation<'_>) -> Result<CompiledCode, Bailout> {
    let frequencies = cfg.frequencies(graph);
    let layout = Layout::new(graph, cfg, &frequencies);
    let (mut lir, generators) = x64::lower(graph, cfg, &layout, compilation);
    splitting::isolate_loops(&mut lir, &layout.hot_loops);
    let mut allocation = allocate::allocate(&lir, &x64::REGISTERS)?;
    moves::improve(&lir, &mut allocation, x64::REGISTERS.scratch);
    let references = references::find(&lir, &allocation);
    let room_to_deoptimize = x64::room_to_deoptimize(graph);
    let needs_no_room = allocation.slots == 0 && room_to_deoptimize == Bytes::ZERO;
    // A debugger steps into a method through its stack check.
    let needs_no_check = needs_no_room && !compilation.view.is_for_debugging();
    let is_frameless = needs_no_check && compilation.request.osr.is_none() && x64::is_leaf(graph, cfg);
    let program =
        x64::Program { lir: &lir, allocation: &allocation, references: &references, is_frameless, room_to_deoptimize };
    let records = Records::new(graph, cfg, SaveArea::new(&lir, &allocation));
    let mut code = x64::emit(program, generators, &layout, records, compilation);
    code.assumptions = compilation.view.assumptions();
    Ok(code)
}

//! Machine code as text, with what its tables say about each instruction.

use std::fmt::{self, Display};

use bromo_arch::DecodedInstruction;
use bromo_runtime::{CompiledCode, Safepoint, one_line};

/// Addresses are offsets from the entry. Data that follows the code is decoded as if it were more.
pub fn disassemble(code: &CompiledCode) -> impl Display {
    fmt::from_fn(move |f| {
        for DecodedInstruction { offsets, text } in bromo_arch::disassemble(&code.bytes) {
            let (start, end) = (offsets.start, offsets.end);
            write!(f, "  {start:#06x}  {text}")?;
            if let Ok(index) = code.safepoints.binary_search_by_key(&end, |safepoint| safepoint.return_offset) {
                write!(f, "  ; {}", one_line(describe(code, &code.safepoints[index])))?;
            }
            if let Ok(index) = code.implicit_null_checks.binary_search_by_key(&start, |&(at, _)| at) {
                write!(f, "  ; null goes to {:#x}", code.implicit_null_checks[index].1)?;
            }
            writeln!(f)?;
        }
        Ok(())
    })
}

fn describe(code: &CompiledCode, safepoint: &Safepoint) -> String {
    match safepoint.trap {
        Some(trap) => format!("deoptimise: {:?} at {} @ {}", trap.reason, trap.method, trap.bci),
        None => {
            let scope = &code.scopes[safepoint.state.innermost.0 as usize];
            format!("{} @ {}", scope.body, scope.bci)
        }
    }
}

//! Machine code as text, with what its tables say about each instruction.

use std::fmt::{self, Display};

use bromo_runtime::{CompiledCode, Safepoint, one_line};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

/// Addresses are offsets from the entry. Data that follows the code is decoded as if it were more.
pub fn disassemble(code: &CompiledCode) -> impl Display {
    fmt::from_fn(move |f| {
        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_branch_leading_zeros(false);
        options.set_space_after_operand_separator(true);

        for instruction in Decoder::new(64, &code.bytes, DecoderOptions::NONE) {
            let mut text = String::new();
            formatter.format(&instruction, &mut text);
            let (start, end) = (instruction.ip() as u32, instruction.next_ip() as u32);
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

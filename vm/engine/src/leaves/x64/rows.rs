//! One row of a long multiplication, with the two carry chains of ADX.

use std::arch::{asm, is_x86_feature_detected};

pub const GROUP: usize = 4;

#[inline]
pub fn is_available() -> bool {
    is_x86_feature_detected!("adx") && is_x86_feature_detected!("bmi2")
}

/// Adds `factor` times `term`, and `carry`, to `sum`. Gives the new carry.
///
/// # Safety
/// It [`is_available`], and both slices have the same length, which is not zero.
#[inline(always)]
pub unsafe fn add_multiple(sum: &mut [[u64; GROUP]], term: &[[u64; GROUP]], factor: u64, mut carry: u64) -> u64 {
    // SAFETY: the caller's contract keeps the accesses within the slices. The loop's own steps leave the flags alone.
    unsafe {
        asm!(
            "xor {low:e}, {low:e}",
            "2:",
            ".irp offset, 0, 16",
            "mulx {high}, {low}, [{term} + \\offset]",
            "adcx {low}, {carry}",
            "adox {low}, [{sum} + \\offset]",
            "mov [{sum} + \\offset], {low}",
            "mulx {carry}, {low}, [{term} + \\offset + 8]",
            "adcx {low}, {high}",
            "adox {low}, [{sum} + \\offset + 8]",
            "mov [{sum} + \\offset + 8], {low}",
            ".endr",
            "lea {term}, [{term} + 32]",
            "lea {sum}, [{sum} + 32]",
            "lea rcx, [rcx - 1]",
            "jrcxz 3f",
            "jmp 2b",
            "3:",
            "adcx {carry}, rcx",
            "adox {carry}, rcx",
            sum = inout(reg) sum.as_mut_ptr() => _,
            term = inout(reg) term.as_ptr() => _,
            carry = inout(reg) carry,
            low = out(reg) _,
            high = out(reg) _,
            inout("rcx") sum.len() => _,
            in("rdx") factor,
            options(nostack),
        );
    }
    carry
}

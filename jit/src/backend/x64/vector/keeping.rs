//! Keeps vectors in the frame while a slow path runs, which preserves only the scalar part of each register.

use bromo_arch::x64::sequences::FRAME;
use bromo_arch::x64::{Assembler, Mem, VectorKeeper, VectorWidth, Xmm};

use crate::backend::records::SaveArea;

/// The subroutines behind the keeper's labels.
pub fn emit_keeper(a: &mut Assembler, keeper: VectorKeeper, area: SaveArea) {
    let width = VectorWidth::holding(area.vector_size);
    let places = || area.registers().map(|number| (Xmm::from_number(number), Mem::base(FRAME, area.offset(number))));
    a.bind(keeper.save);
    places().for_each(|(register, place)| a.vmovdqu(width, place, register));
    a.discard_vectors();
    a.ret();

    a.bind(keeper.restore);
    places().for_each(|(register, place)| a.vmovdqu(width, register, place));
    a.ret();
}

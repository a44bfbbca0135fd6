//! An archive's objects. They are old from the start, in regions like any other but for being mapped from a file.

use bromo_layout::address_space::Range;
use bromo_runtime::IMAGE_CHUNK;

use super::{Heap, REGION_SIZE, Role, young_objects};

const _: () = assert!(IMAGE_CHUNK.0 == REGION_SIZE.0);

impl Heap {
    /// Touches none of the objects. Returns false if they do not fit.
    pub fn adopt_image(&self, chunks: &[Range]) -> bool {
        let space = &mut *self.space.lock();
        for &chunk in chunks {
            let Some(id) = space.regions.take(Role::Old).filter(|id| id.range().start == chunk.start) else {
                return false;
            };
            space.regions.fill_from_file(id, chunk.end);
        }
        space.unindexed = chunks.to_vec();
        true
    }

    /// Makes the image's cards walkable, if they are not yet. A short run never gets here.
    pub fn index_image(&self) {
        let chunks = std::mem::take(&mut self.space.lock().unindexed);
        for (object, size) in chunks.into_iter().flat_map(young_objects) {
            self.starts.record(object, size);
        }
    }
}

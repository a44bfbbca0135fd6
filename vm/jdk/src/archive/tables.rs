//! The class library's own tables in an archive: what a start must know beyond the heap and the engine's tables.

use bromo_layout::saved::{self, Saved, SavedSymbol};
use bromo_layout::{Class, LoaderId, Method, MethodId, Symbol};
use serde::{Deserialize, Serialize};

use super::application::{Kind, Source};

pub(super) struct LibraryTables {
    /// The natives that set up C libraries.
    pub initializers: Vec<MethodId>,
    /// Those from which the boot loader has loaded a class.
    pub packages: Vec<Symbol>,
    pub sources: Vec<Source>,
}

#[derive(Serialize, Deserialize)]
struct SavedTables {
    initializers: Vec<Saved<Method>>,
    packages: Vec<SavedSymbol>,
    sources: Vec<SavedSource>,
}

#[derive(Serialize, Deserialize)]
struct SavedSource {
    name: Option<SavedSymbol>,
    kind: Kind,
    loader: LoaderId,
    manifest: Option<SavedSymbol>,
    packages: Vec<SavedSymbol>,
    classes: Vec<Saved<Class>>,
}

impl LibraryTables {
    pub fn encode(self) -> Vec<u8> {
        let symbol = |symbol: Symbol| SavedSymbol::from(symbol.0);
        let source = |source: Source| SavedSource {
            name: source.name.map(symbol),
            kind: source.kind,
            loader: source.loader,
            manifest: source.manifest.map(symbol),
            packages: source.packages.into_iter().map(symbol).collect(),
            classes: Saved::all(source.classes),
        };
        saved::encode(&SavedTables {
            initializers: Saved::all(self.initializers),
            packages: self.packages.into_iter().map(symbol).collect(),
            sources: self.sources.into_iter().map(source).collect(),
        })
    }

    /// `None` if the bytes are malformed.
    ///
    /// # Safety
    /// The bytes are from the archive that the engine has restored.
    pub unsafe fn decode(bytes: &[u8]) -> Option<Self> {
        let saved: SavedTables = saved::decode(bytes)?;
        // SAFETY: the caller's contract.
        unsafe {
            let symbol = |symbol: SavedSymbol| symbol.symbol();
            let source = |source: SavedSource| Source {
                name: source.name.map(symbol),
                kind: source.kind,
                loader: source.loader,
                manifest: source.manifest.map(symbol),
                packages: source.packages.into_iter().map(symbol).collect(),
                classes: Saved::get_all(source.classes),
            };
            Some(Self {
                initializers: Saved::get_all(saved.initializers),
                packages: saved.packages.into_iter().map(symbol).collect(),
                sources: saved.sources.into_iter().map(source).collect(),
            })
        }
    }
}

//! What a start must know beyond the heap and the engine's tables.

use bromo_engine::archive::words::{Reader, Writer};
use bromo_layout::{LoaderId, MethodId, Symbol};

use super::application::{Kind, Source};

pub(super) struct Plan {
    /// The natives that set up C libraries.
    pub initializers: Vec<MethodId>,
    /// Those from which the boot loader has loaded a class.
    pub packages: Vec<Symbol>,
    pub sources: Vec<Source>,
}

impl Plan {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = Writer::default();
        words.list(&self.initializers, |words, &method| words.id(method));
        words.list(&self.packages, |words, package| words.id(package.0));
        words.list(&self.sources, |words, source| {
            let kind = match source.kind {
                Kind::Module => 0,
                Kind::OnClassPath => 1,
                Kind::OnModulePath => 2,
                Kind::NamedBy(index) => 3 + index as u32,
            };
            let [name, manifest] =
                [source.name, source.manifest].map(|symbol| symbol.map_or(0, |symbol| symbol.0.bits()));
            [kind, name, source.loader.0, manifest].into_iter().for_each(|word| words.word(word));
            words.list(&source.packages, |words, package| words.id(package.0));
            words.list(&source.classes, |words, &class| words.id(class));
        });
        words.finish()
    }

    /// # Safety
    /// The bytes are from [`Plan::to_bytes`], and the archive that they went with has been restored.
    pub unsafe fn from_bytes(bytes: &[u8]) -> Self {
        // SAFETY: the caller's contract.
        let mut words = unsafe { Reader::new(bytes) };
        let source = |words: &mut Reader<'_>| Source {
            kind: match words.word() {
                0 => Kind::Module,
                1 => Kind::OnClassPath,
                2 => Kind::OnModulePath,
                other => Kind::NamedBy(other as usize - 3),
            },
            name: words.optional_id().map(Symbol),
            loader: LoaderId(words.word()),
            manifest: words.optional_id().map(Symbol),
            packages: words.list(Reader::symbol),
            classes: words.list(Reader::id),
        };
        Self { initializers: words.list(Reader::id), packages: words.list(Reader::symbol), sources: words.list(source) }
    }
}

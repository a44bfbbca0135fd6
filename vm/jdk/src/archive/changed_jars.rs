//! Starting from an archive some of whose jars have changed.

use std::collections::HashSet;
use std::ffi::OsStr;

use bromo_engine::Vm;
use bromo_layout::ClassId;

use super::application::Source;
use super::class_path::{self, Entry};

/// The indices of the entries that differ. `None` if jars have come or gone, and so the order of the search may differ.
pub(super) fn find(archived: &[Entry], class_path: &OsStr) -> Option<Vec<usize>> {
    let jars = class_path::open(class_path);
    let pairs = || archived.iter().zip(jars.iter().map(|jar| &jar.entry));
    let is_alike = archived.len() <= jars.len() && pairs().all(|(old, new)| old.named_by == new.named_by);
    is_alike.then(|| pairs().enumerate().filter(|(_, (old, new))| old != new).map(|(index, _)| index).collect())
}

/// Drops the classes that came from those jars, those that one of them now hides, and all that depend on either.
pub(super) fn drop_dependents(vm: &Vm, sources: &mut [Source], changed: &[usize], class_path: &OsStr) {
    let jars = class_path::open(class_path);
    let is_affected = |index: usize, class: ClassId| {
        let has_it =
            |earlier: usize| jars.get(earlier).is_none_or(|jar| jar.has_class(&format!("{}.class", class.name)));
        changed.iter().any(|&other| other == index || other < index && has_it(other))
    };
    let on_path = sources.iter().enumerate().filter(|(_, source)| source.is_on_class_path());
    let all = on_path.flat_map(|(index, source)| source.classes.iter().map(move |&class| (index, class)));
    let seeds = all.filter(|&(index, class)| is_affected(index, class)).map(|(_, class)| class).collect();
    // SAFETY: the VM is still booting, so no class of the class path has been used.
    let dropped: HashSet<_> = unsafe { vm.drop_archived(sources[0].loader, seeds) }.into_iter().collect();
    let count = |sources: &[Source]| sources.iter().map(|source| source.classes.len()).sum::<usize>();
    let before = count(sources);
    for source in sources.iter_mut() {
        source.classes.retain(|class| !dropped.contains(class));
        source.list_packages();
    }
    for jar in changed.iter().filter_map(|&index| jars.get(index)) {
        log::info!(target: "cds", "{} has changed", jar.path.display());
    }
    log::info!(target: "cds", "Leaving out {} of the application's {before} classes, which depend on that", before - count(sources));
}

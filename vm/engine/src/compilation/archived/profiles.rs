//! Profiles on their way from a training run to a dump, with names in place of addresses.

use std::collections::hash_map;
use std::sync::atomic::Ordering::Relaxed;

use bromo_classfile::bytecode;
use bromo_layout::profile::{OTHERS, Site, SiteKind, TYPE_ROWS};
use bromo_layout::{BodyId, ClassId, ClassState, MethodId, Profile};
use bromo_runtime::{Counter, MethodName, MethodProfile, TrapReason};

use crate::classes::{self, find_symbol, hierarchy, loaders};
use crate::compilation::tiering::{self, History};
use crate::compilation::{Compilation, preparation};
use crate::{HandleScope, JavaResult, Map, Set, Thread};

/// A record is made of words.
fn word(bytes: &[u8]) -> Option<String> {
    str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains(char::is_whitespace) && !text.starts_with('#'))
        .map(String::from)
}

/// Indices into the pool are left out, since an update of the JDK shifts them.
fn digest(body: BodyId) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for (bci, _) in bytecode::instructions(&body.code) {
        hasher.update(&[bci as u8, body.code[bci as usize]]);
    }
    hasher.finalize()
}

/// The numbers in a hidden class's name differ from run to run, so it goes by what it has in its pool and its methods.
fn hidden_name(class: ClassId) -> Option<String> {
    let name = word(class.name.bytes())?;
    let stem = name.rsplit_once('+')?.0.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let (pool, mut hasher) = (class.pool?, crc32fast::Hasher::new());
    let is_own = |text: &[u8]| text.windows(stem.len().max(1)).any(|part| part == stem.as_bytes());
    let texts = (0..pool.tags.len() as u16).filter_map(|index| pool.optional_symbol(index)).map(|text| text.bytes());
    for text in texts.filter(|text| !is_own(text)) {
        hasher.update(text);
    }
    for method in class.methods.iter() {
        hasher.update(&digest(method.body()).to_le_bytes());
    }
    Some(format!("{stem}+{:08x}", hasher.finalize()))
}

/// `None` for a class that no dump will have.
fn name_of(class: ClassId) -> Option<String> {
    match class {
        _ if !loaders::is_built_in(class.loader) => None,
        _ if class.is_hidden && !class.is_array() => hidden_name(class),
        _ => word(class.name.bytes()).filter(|_| !class.element().is_hidden),
    }
}

/// The indices of the counters that hold classes, each with its site.
fn rows(profile: &Profile) -> impl Iterator<Item = (Site, usize)> {
    let sites = profile.sites.iter().filter(|site| site.kind == SiteKind::Types);
    sites.flat_map(|&site| (0..TYPE_ROWS).map(move |row| (site, row)))
}

fn describe(
    method: MethodId,
    history: &History,
    names: &mut Map<ClassId, Option<String>>,
) -> Option<(MethodName, MethodProfile)> {
    let mut name_of = |class| names.entry(class).or_insert_with(|| name_of(class)).clone();
    let name = MethodName {
        class: name_of(method.class())?,
        name: word(method.name.bytes())?,
        descriptor: word(method.descriptor.bytes())?,
        digest: digest(method.body()),
    };
    let profile = method.profile.load()?;
    let mut counters: Vec<_> = profile.counters.iter().map(|count| Counter::Count(count.load(Relaxed))).collect();
    for (site, row) in rows(&profile) {
        let class = profile.row_class(site, row).map(|class| Counter::Class(name_of(class)));
        counters[site.first as usize + 2 * row] = class.unwrap_or(Counter::Count(0));
    }
    // The others say when things happened in this run, or depend on its options.
    let is_lasting =
        |reason| !matches!(reason, TrapReason::Unresolved | TrapReason::Uninitialized | TrapReason::HotException);
    let mut traps: Vec<_> = history.traps.iter().map(|(&(bci, reason), &count)| (bci, reason, count)).collect();
    traps.retain(|&(_, reason, _)| is_lasting(reason));
    traps.sort();
    let mut optimized = history.wanted.clone();
    optimized.sort();
    Some((name, MethodProfile { calls: profile.invocations.load(Relaxed), counters, optimized, traps }))
}

impl Compilation {
    /// What this run has learnt about the methods of the built-in loaders. Any thread may ask.
    pub fn profiles(&self) -> Vec<(MethodName, MethodProfile)> {
        // Classes are forgotten under this lock before they are freed.
        let (state, mut names) = (self.state.lock(), Map::default());
        state.methods.iter().filter_map(|(&method, history)| describe(method, history, &mut names)).collect()
    }
}

/// The linked classes by name. A name that two of them have stands for neither.
fn directory(thread: &Thread) -> Map<String, Option<ClassId>> {
    let mut directory = Map::default();
    let linked =
        thread.loaded_classes().into_iter().filter(|class| class.is_array() || class.state() >= ClassState::Linked);
    for (name, class) in linked.filter_map(|class| Some((name_of(class)?, class))) {
        match directory.entry(name) {
            hash_map::Entry::Vacant(entry) => _ = entry.insert(Some(class)),
            hash_map::Entry::Occupied(mut entry) => _ = entry.insert(None),
        }
    }
    directory
}

/// Makes the array classes that the record names, which no class list has.
fn create_arrays(thread: &mut Thread, record: &[(&MethodName, &MethodProfile)]) -> JavaResult<()> {
    let directory = directory(thread);
    for counter in record.iter().flat_map(|(_, profile)| &profile.counters) {
        let Counter::Class(Some(name)) = counter else { continue };
        let Some((dimensions, element)) = name.split_once("[L").map(|(outer, rest)| (outer.len() + 1, rest)) else {
            continue;
        };
        if let Some(&Some(element)) =
            directory.get(element.trim_end_matches(';')).filter(|_| dimensions <= u8::MAX.into())
        {
            (0..dimensions).try_fold(element, |class, _| classes::array_of(thread, class))?;
        }
    }
    Ok(())
}

/// Returns the bodies that now have a profile.
pub(super) fn apply<'a>(
    thread: &mut Thread,
    record: &[(&MethodName, &'a MethodProfile)],
) -> JavaResult<Vec<(BodyId, &'a MethodProfile)>> {
    create_arrays(thread, record)?;
    let (vm, directory) = (thread.vm, directory(thread));
    let class_named = |name: &String| directory.get(name).copied().flatten();
    let body_of = |wanted: &MethodName| {
        let method =
            class_named(&wanted.class)?.method(find_symbol(&wanted.name)?, find_symbol(&wanted.descriptor)?)?;
        preparation::prepared_body(vm, method)
            .ok()
            .filter(|&body| !body.code.is_empty() && digest(body) == wanted.digest)
    };
    let (mut trained, mut seen) = (Vec::new(), Set::default());
    for &(name, recorded) in record {
        let Some(body) = body_of(name).filter(|&body| seen.insert(body)) else { continue };
        let profile = thread.metadata(tiering::ensure_profile(vm, body))?;
        fill(&profile, recorded, |name| {
            class_named(name).filter(|&it| it.is_array() || hierarchy::is_instantiable(it))
        });
        let traps = recorded.traps.iter().map(|&(bci, reason, count)| ((bci, reason), count));
        vm.compilation.state.lock().history(&vm.compilation, body.method).traps.extend(traps);
        trained.push((body, recorded));
    }
    Ok(trained)
}

/// A class that is not found counts among the others at its site.
fn fill(profile: &Profile, recorded: &MethodProfile, class_named: impl Fn(&String) -> Option<ClassId>) {
    profile.invocations.store(recorded.calls, Relaxed);
    for (counter, recorded) in profile.counters.iter().zip(&recorded.counters) {
        counter.store(if let Counter::Count(count) = recorded { *count } else { 0 }, Relaxed);
    }
    for (site, row) in rows(profile) {
        let (counters, at) = (&profile.counters[site.first as usize..], 2 * row);
        let class = match recorded.counters.get(site.first as usize + at) {
            Some(Counter::Class(Some(name))) => class_named(name),
            _ => None,
        };
        counters[at].store(class.map_or(0, ClassId::bits), Relaxed);
        if class.is_none() {
            counters[OTHERS].fetch_add(counters[at + 1].swap(0, Relaxed), Relaxed);
        }
    }
}

/// A run can count the missing classes again under their own classes, and would optimise worse if they stayed among the others.
pub(super) fn uncount_missing_classes(body: BodyId, recorded: &MethodProfile) {
    let Some(profile) = body.method.profile.load() else { return };
    for (site, _) in rows(&profile) {
        let at = site.first as usize + OTHERS;
        let own = if let Some(&Counter::Count(count)) = recorded.counters.get(at) { count } else { 0 };
        profile.counters[at].store(own, Relaxed);
    }
}

//! The archived classes of custom loaders. A dump has no such loader, so it builds and verifies them without one.
//!
//! The first loader that defines the same bytes, over the same supertypes, [adopts](super::adoption) one.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;

use bromo_classfile::{ClassFile, ParseOptions};
use bromo_layout::{Arena, ClassId, GroupId, LoaderId, OutOfMetadata, Slice, Symbol};
use sha2::{Digest, Sha256};

use super::building::Blueprint;
use super::symbols::HeldSymbols;
use super::unpublished::Placement;
use super::{find_loaded, linking, symbol};
use crate::{HandleScope, JavaResult, Map, Thread};

/// These classes have the loader ids from here on, which no real loader has.
const FIRST_LOADER: u32 = 1 << 31;
/// The most supertypes above one another, which is also the number of bits in [`same_loader_mask`].
const MAX_DEPTH: usize = 32;

#[repr(C)]
pub(super) struct CustomClass {
    pub digest: [u8; 32],
    pub class: ClassId,
    pub same_loader_mask: u32,
    /// The classes that its verification rests on, in the order in which it asked for them.
    pub verification_constraints: Slice<ClassId>,
    pub is_verified: u32,
    pub is_taken: AtomicU32,
}

/// A collision would skip verification, so the hash is a cryptographic one.
pub(super) fn digest(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// Which superclasses have this loader. Overriding and protected access depend on that.
pub(super) fn same_loader_mask(super_class: Option<ClassId>, loader: LoaderId) -> u32 {
    super_class
        .into_iter()
        .flat_map(ClassId::ancestry)
        .fold(0, |bits, class| bits << 1 | u32::from(class.loader == loader))
}

struct Builder<'a> {
    files: &'a [(LoaderId, ClassFile<'a>)],
    /// The files of each name, by their loaders.
    by_name: Map<Symbol, BTreeMap<u32, usize>>,
    /// `None` while a class is being built, and if it cannot be.
    built: Map<usize, Option<ClassId>>,
    /// The built-in loader that sees most.
    fallback: LoaderId,
    arena: Arena,
}

impl Builder<'_> {
    /// A guess at what the loader gave for a name in the training run. A wrong one only means that nothing is adopted.
    fn find(&mut self, loader: LoaderId, name: Symbol, depth: usize) -> Option<ClassId> {
        let candidates = self.by_name.get(&name);
        let (own, other) = (candidates.and_then(|it| it.get(&loader.0)), candidates.and_then(|it| it.values().next()));
        let built_in = || find_loaded(self.fallback, name).or_else(|| find_loaded(LoaderId::BOOT, name));
        match (own.copied(), other.copied()) {
            (Some(index), _) => self.build(index, depth),
            (None, other) => built_in().or_else(|| self.build(other?, depth)),
        }
    }

    fn build(&mut self, index: usize, depth: usize) -> Option<ClassId> {
        if let Some(&known) = self.built.get(&index) {
            return known;
        }
        let &(loader, ref file) = self.files.get(index).filter(|_| depth < MAX_DEPTH)?;
        self.built.insert(index, None);
        let mut find = |name| self.find(loader, symbol(name), depth + 1);
        let parent = find(file.super_name()?).filter(|it| !it.is_interface() && it.ancestry().count() < MAX_DEPTH)?;
        let interfaces =
            file.interface_names().map(|name| find(name).filter(|it| it.is_interface())).collect::<Option<_>>()?;
        let blueprint = Blueprint::new(file, symbol(file.name()), loader, Some(parent), interfaces, false, false);
        // Its mirror and its group are given to it with its loader.
        let placement = Placement { mirror: parent.mirror, group: GroupId::default(), is_unloadable: true };
        // All symbols of a dump are permanent.
        let class = blueprint.build(&mut self.arena, &mut HeldSymbols::default(), placement).ok();
        self.built.insert(index, class);
        class
    }

    fn build_and_verify(&mut self, index: usize, bytes: &[u8]) -> Result<Option<CustomClass>, OutOfMetadata> {
        let Some(class) = self.build(index, 0) else { return Ok(None) };
        let (&(loader, ref file), mut verification_constraints) = (&self.files[index], Vec::new());
        let mut load =
            |name: &[u8]| self.find(loader, symbol(name), 0).inspect(|&it| verification_constraints.push(it)).ok_or(());
        let is_verified = linking::verify_among(class, file, &mut load).is_ok();
        Ok(Some(CustomClass {
            digest: digest(bytes),
            class,
            same_loader_mask: same_loader_mask(class.super_class, loader),
            verification_constraints: self.arena.constants(verification_constraints)?,
            is_verified: is_verified.into(),
            is_taken: AtomicU32::new(0),
        }))
    }
}

impl Thread<'_> {
    /// For a dump: adds class files, each with the number that its loader had in a training run. Those that are
    /// malformed, or whose supertypes are missing, are passed over. Returns the classes.
    pub fn add_custom_classes(&mut self, files: &[(u32, &[u8])], application: LoaderId) -> JavaResult<Vec<ClassId>> {
        let options =
            ParseOptions { max_major_version: self.vm.library.class_file_version(), ..ParseOptions::default() };
        let parsed = files.iter().filter_map(|&(number, bytes)| {
            Some(((LoaderId(FIRST_LOADER | number), ClassFile::parse(bytes, &options).ok()?), bytes))
        });
        let (files, contents): (Vec<_>, Vec<_>) = parsed.unzip();
        let mut by_name = Map::<_, BTreeMap<_, _>>::default();
        for (index, (loader, file)) in files.iter().enumerate() {
            by_name.entry(symbol(file.name())).or_default().insert(loader.0, index);
        }
        let mut builder =
            Builder { files: &files, by_name, built: Map::default(), fallback: application, arena: Arena::default() };
        let built = contents
            .into_iter()
            .enumerate()
            .filter_map(|(index, bytes)| builder.build_and_verify(index, bytes).transpose());
        let mut all = self.metadata(built.collect::<Result<Vec<_>, _>>())?;
        all.sort_by_key(|archived| archived.digest);
        let table = builder.arena.changing_slice(all).and_then(|all| builder.arena.constant(all));
        let table = self.metadata(table)?;
        self.vm.classes.custom_classes.store(table);
        Ok(table.iter().map(|archived| archived.class).collect())
    }
}

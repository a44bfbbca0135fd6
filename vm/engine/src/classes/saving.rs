//! The tables of classes, on their way into an archive and back.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

use bromo_layout::saved::Saved;
use bromo_layout::{Arena, Class, Slice};
use serde::{Deserialize, Serialize};

use super::Classes;
use super::constraints::{Constraints, SavedConstraints};
use super::custom_classes::CustomClass;
use super::id_table::SavedTable;
use super::loaders::SavedLoader;

#[derive(Serialize, Deserialize)]
struct UnverifiedClass<'a> {
    class: Saved<Class>,
    #[serde(borrow)]
    file: Cow<'a, [u8]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedClasses<'a> {
    #[serde(borrow)]
    unverified: Vec<UnverifiedClass<'a>>,
    groups: Vec<Vec<Saved<Class>>>,
    loaders: Vec<SavedLoader>,
    constraints: SavedConstraints,
    #[serde(borrow)]
    modules: Cow<'a, [u8]>,
    hierarchy: Vec<Saved<Class>>,
    custom_classes: Option<Saved<Slice<CustomClass>>>,
    loaded_count: usize,
    hidden_count: usize,
    symbols: SavedTable,
}

impl Classes {
    /// No symbol may be made afterwards. The error says why the classes cannot be archived.
    pub(crate) fn save(&self) -> Result<SavedClasses<'static>, String> {
        if !self.initializations.failures.lock().is_empty() {
            return Err("a class has failed to initialise".into());
        }
        let mut unverified = Vec::new();
        for (&class, file) in self.unverified.lock().iter() {
            unverified.push(UnverifiedClass { class: class.into(), file: file.to_vec().into() });
        }
        unverified.sort_by_key(|it| it.class);
        let mut arena = Arena::default();
        let full = |_| "the space for classes is full";
        let constraints = self.constraints.lock().save();
        Ok(SavedClasses {
            unverified,
            groups: self.groups.save()?,
            loaders: self.loaders.save(&mut arena).map_err(full)?,
            constraints,
            modules: self.modules.save().into(),
            hierarchy: self.hierarchy.save(),
            custom_classes: self.custom_classes.load().map(Saved::from),
            loaded_count: self.loaded_count.load(Relaxed),
            hidden_count: self.hidden_count.load(Relaxed),
            symbols: self.symbols.table.freeze(&mut arena).map_err(full)?.into(),
        })
    }

    /// # Safety
    /// `saved` is from the dump whose metadata is mapped.
    pub(crate) unsafe fn restore(&'static self, saved: SavedClasses<'_>) {
        // SAFETY: the caller's contract.
        unsafe {
            *self.unverified.lock() = saved.unverified.iter().map(|it| (it.class.get(), (*it.file).into())).collect();
            self.groups.restore(saved.groups);
            self.loaders.restore(saved.loaders);
            *self.constraints.lock() = Constraints::restore(saved.constraints);
            self.modules.restore(&saved.modules);
            self.hierarchy.restore(saved.hierarchy);
            if let Some(custom_classes) = saved.custom_classes {
                self.custom_classes.store(custom_classes.get());
            }
            self.symbols.table.adopt(saved.symbols.get());
        }
        self.loaded_count.store(saved.loaded_count, Relaxed);
        self.archived_count.store(saved.loaded_count, Relaxed);
        self.hidden_count.store(saved.hidden_count, Relaxed);
    }
}

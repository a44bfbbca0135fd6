//! The events in the life of a class. Array classes have none.

use bromo_layout::ClassId;

/// The classes of an archive are loaded when the class library boots.
#[derive(Clone, Copy, Debug)]
pub struct ClassLoaded<'a> {
    pub class: ClassId,
    /// Where its bytes came from, as `-verbose:class` shows it.
    pub source: &'a str,
}

/// Its initialiser is about to run, if it has one.
#[derive(Clone, Copy, Debug)]
pub struct ClassInitializing {
    pub class: ClassId,
}

#[derive(Clone, Copy, Debug)]
pub struct ClassRedefined {
    pub class: ClassId,
}

/// Its metadata is about to be freed.
#[derive(Clone, Copy, Debug)]
pub struct ClassUnloaded {
    pub class: ClassId,
}

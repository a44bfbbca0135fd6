//! The phases of the VM's life, which decide what an agent may call and what it hears of.

use std::sync::atomic::{AtomicU8, Ordering};

/// The numbers are the specification's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    OnLoad = 1,
    Primordial = 2,
    /// It is the start phase to the agents that have asked to start early, and still the primordial one to the others.
    EarlyStart = 3,
    Start = 6,
    Live = 4,
    Dead = 8,
}

pub(crate) type Phases = &'static [Phase];

pub(crate) const ANY: Phases = &[Phase::OnLoad, Phase::Primordial, Phase::Start, Phase::Live, Phase::Dead];
pub(crate) const ON_LOAD: Phases = &[Phase::OnLoad];
pub(crate) const ON_LOAD_OR_LIVE: Phases = &[Phase::OnLoad, Phase::Live];
pub(crate) const BEFORE_DEATH: Phases = &[Phase::Primordial, Phase::Start, Phase::Live];
pub(crate) const STARTED: Phases = &[Phase::Start, Phase::Live];
pub(crate) const LIVE: Phases = &[Phase::Live];

static CURRENT: AtomicU8 = AtomicU8::new(Phase::Primordial as u8);

impl Phase {
    /// As an agent sees it. `starts_early` is called only when that matters.
    pub fn current(starts_early: impl FnOnce() -> bool) -> Self {
        match CURRENT.load(Ordering::Acquire) {
            number if number == Self::EarlyStart as u8 => {
                if starts_early() {
                    Self::Start
                } else {
                    Self::Primordial
                }
            }
            number => ANY.iter().copied().find(|&phase| phase as u8 == number).unwrap_or(Self::Dead),
        }
    }

    pub fn enter(self) {
        CURRENT.store(self as u8, Ordering::Release);
    }
}

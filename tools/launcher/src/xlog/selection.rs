//! Which messages an output wants.

use std::fmt;

use log::LevelFilter;

use crate::text::suggestion;

/// HotSpot's tags, so that any selection that works there is accepted here, and bromo's own.
pub(super) const TAGS: &str = "\
    add age alloc annotation aot arguments array attach barrier biasedlocking blocks bot breakpoint bytecode cause \
    cds census class classhisto cleanup codecache compaction compilation condy constantpool constraints container \
    continuations coops cpu cset data datacreation dcmd decoder defaultmethods deopt deoptimization dependencies \
    director dump dynamic ergo event exceptions exit fastlock finalizer fingerprint free freelist gc handshake \
    hashtables heap heapdump humongous ihop iklass indy init inlinecache inlining install interpreter itables jfr \
    jit jmethod jni jvmci jvmti lambda library link liveness load loader logging malloc map mark marking membername \
    memops metadata metaspace methodcomparator methodhandles methodtrace mirror mmu module monitorinflation \
    monitormismatch monitortable native nestmates nmethod nmt normalize numa objecttagging obsolete oldobject oom \
    oopmap oops oopstorage os owner page pagesize parser patch path perf periodic phases plab placeholders preempt \
    preorder preview promotion protectiondomain ptrqueue purge record redefine ref refine region reloc remset \
    resolve safepoint sampling scavenge sealed setting smr stackbarrier stackmap stacktrace stackwalk start startup \
    startuptime state stats streaming stringdedup stringtable stubs subclass survivor suspend sweep symboltable \
    system table task thread throttle time timer tlab tracking training trimnative unload unmap unshareable update \
    valuebasedclasses verification verify vmmutex vmoperation vmthread vtables vtablestubs workgang";

/// HotSpot's names, in the order of [`LevelFilter`].
pub(super) const LEVELS: [&str; 6] = ["off", "error", "warning", "info", "debug", "trace"];

/// One `tag+tag*=level`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Selection {
    tags: Vec<&'static str>,
    /// Whether a message may have further tags.
    wildcard: bool,
    pub level: LevelFilter,
}

impl Selection {
    pub fn all(level: LevelFilter) -> Self {
        Self { tags: Vec::new(), wildcard: true, level }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let (tags, level) = text.split_once('=').unwrap_or((&text, "info"));
        let (_, level) = (LEVELS.into_iter().zip(LevelFilter::iter()))
            .find(|&(name, _)| name == level)
            .ok_or_else(|| format!("Invalid level '{level}'{}", suggestion(level, LEVELS)))?;
        if tags == "all" {
            return Ok(Self::all(level));
        }

        let known = |tag| {
            let found = TAGS.split(' ').find(|&known| known == tag);
            found.ok_or_else(|| format!("Invalid tag '{tag}'{}", suggestion(tag, TAGS.split(' '))))
        };
        let starred = tags.strip_suffix('*');
        let tags = starred.unwrap_or(tags).split('+').map(known).collect::<Result<_, _>>()?;
        Ok(Self { tags, wildcard: starred.is_some(), level })
    }

    pub fn is_all(&self) -> bool {
        self.tags.is_empty()
    }

    pub fn matches(&self, target: &str) -> bool {
        self.tags.iter().all(|&wanted| target.split('+').any(|tag| tag == wanted))
            && (self.wildcard || target.split('+').count() == self.tags.len())
    }

    /// Whether `earlier` is sure to decide nothing once this follows it.
    pub fn overrides(&self, earlier: &Self) -> bool {
        self.is_all() || (self.tags == earlier.tags && self.wildcard == earlier.wildcard)
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = LEVELS[self.level as usize];
        match self.is_all() {
            true => write!(f, "all={level}"),
            false => write!(f, "{}{}={level}", self.tags.join("+"), if self.wildcard { "*" } else { "" }),
        }
    }
}

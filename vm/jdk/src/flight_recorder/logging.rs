//! The library's messages, which go to `-Xlog`.

use bromo_engine::{Handle, JavaResult, Thread};
use log::Level;

use crate::known::NamedFields;

/// In the order of the library's levels, which count from one.
const LEVELS: [Level; 5] = [Level::Trace, Level::Debug, Level::Info, Level::Warn, Level::Error];
/// What the library says as a recording starts is shown by default.
const START: &str = "jfr+startup";
const LOG_TAG: &str = "jdk/jfr/internal/LogTag";
const LOG_TAG_DESCRIPTOR: &str = "Ljdk/jfr/internal/LogTag;";

fn tags_of(thread: &mut Thread, tag: Handle) -> String {
    match &*tag.read(thread, "name").object().map(|name| name.to_text(thread)).unwrap_or_default() {
        "JFR_START" => START.into(),
        name => name.to_lowercase().replace('_', "+"),
    }
}

/// Tells a `LogTag` the lowest level that is wanted.
pub(super) fn subscribe(thread: &mut Thread, tag: Handle) {
    let tags = tags_of(thread, tag);
    let lowest = LEVELS.iter().position(|&level| log::log_enabled!(target: &tags, level)).unwrap_or(LEVELS.len());
    tag.write(thread, "tagSetLevel", lowest as i32 + 1);
}

/// Tells every `LogTag` again, once the selection has changed. It runs no Java code.
pub fn follow_log_configuration(thread: &mut Thread) {
    // The fields are read one by one, since the initialiser may have made only some of the tags so far.
    let Some(class) = super::loaded(LOG_TAG) else { return };
    for field in class.fields.ids().filter(|field| field.flags.is_static() && field.descriptor.is(LOG_TAG_DESCRIPTOR)) {
        // SAFETY: a static field lies in the mirror of its class.
        let tag = unsafe { thread.mirror(class).value_at(thread, field.offset, field.basic_type) };
        if let Some(tag) = tag.object() {
            subscribe(thread, tag);
        }
    }
}

pub(super) fn write(tags: &str, level: i32, message: &str) {
    if let Some(&level) = LEVELS.get((level as usize).wrapping_sub(1)) {
        log::log!(target: tags, level, "{message}");
    }
}

/// `number` is the tag's place in its enumeration.
pub(super) fn tags_numbered(thread: &mut Thread, number: i32) -> JavaResult<String> {
    let class = thread.boot_class(LOG_TAG)?;
    let all = thread.call_static(class, "values", "()[Ljdk/jfr/internal/LogTag;", &[])?.object();
    let tag =
        all.filter(|all| (number as usize) < all.length(thread)).and_then(|all| all.element(thread, number as usize));
    Ok(tag.map_or("jfr".into(), |tag| tags_of(thread, tag)))
}

//! The commands that report on native memory, metaspace and class loaders.

use bromo_engine::Thread;
use bromo_layout::{Arena, Bytes, address_space};

use super::grammar::Arguments;
use super::{Answer, Source};
use crate::class_loaders::{self, TreeOptions};
use crate::native_memory::{self, Request};
use crate::scale::Scale;

pub(super) fn native_memory(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    const REQUESTS: [(&str, Request); 4] = [
        ("summary", Request::Summary),
        ("detail", Request::Detail),
        ("baseline", Request::Baseline),
        ("summary.diff", Request::Difference),
    ];
    let mut given = REQUESTS.into_iter().filter(|(name, _)| arguments.is_on(name));
    let request = given.next().map_or(Request::Summary, |(_, request)| request);
    if given.next().is_some() {
        return Err(String::from("Give only one of summary, detail, baseline and summary.diff").into());
    }
    let scale = arguments.get("scale").map_or(Ok(Scale::KB), Scale::parse)?;
    Ok(native_memory::answer(thread, request, scale)?)
}

pub(super) fn class_loaders(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let options = TreeOptions {
        shows_classes: arguments.is_on("show-classes"),
        is_verbose: arguments.is_on("verbose"),
        folds: arguments.get("fold") != Some("false"),
    };
    Ok(class_loaders::tree(thread, options))
}

/// Without a scale, each size gets the one that fits it.
fn size(size: Bytes, scale: Option<Scale>) -> String {
    scale.unwrap_or(Scale::fitting(size)).exact(size)
}

pub(super) fn metaspace_summary(thread: &Thread, scale: Option<Scale>) -> String {
    let (usage, archived) = (Arena::usage(), Arena::archived_size());
    let reserved = address_space::arenas().size() - archived;
    let limit = thread.vm.options.metadata_limit.map_or("unlimited".into(), |limit| size(limit, scale));
    format!(
        "Usage:\n  {} used.\n\nVirtual space:\n  {} reserved, {} committed.\n\nChunk freelists:\n  {}\n\n\
         MaxMetaspaceSize: {limit}\nCDS: {}\n",
        size(usage.classes, scale),
        size(reserved, scale),
        size(address_space::committed_arenas().max(archived) - archived, scale),
        size(usage.reusable, scale),
        if archived == Bytes::ZERO { "off".into() } else { format!("on, {} mapped", size(archived, scale)) },
    )
}

pub(super) fn metaspace(thread: &mut Thread, arguments: &Arguments, _: Source) -> Answer {
    let scale = arguments.get("scale").filter(|&scale| scale != "dynamic").map(Scale::parse).transpose()?;
    if arguments.is_on("basic") {
        return Ok(metaspace_summary(thread, scale));
    }
    let (loaders, mut text, mut classes, mut archived) = (class_loaders::all(thread), String::new(), 0, 0);
    for loader in &loaders {
        let (own, hidden) = (&loader.own, &loader.hidden);
        let count = own.classes.len() + hidden.classes.len();
        classes += count;
        archived += own.classes.iter().filter(|&&class| Arena::is_archived(class)).count();
        if arguments.is_on("show-loaders") {
            let (taken, used) = (size(own.size + hidden.size, scale), size(own.used + hidden.used, scale));
            text +=
                &format!("{}: {count} classes, {taken} capacity, {used} used\n", class_loaders::title(thread, loader));
            if arguments.is_on("show-classes") {
                text += &class_loaders::class_names(loader, "    ");
            }
        }
    }
    let summary = metaspace_summary(thread, scale);
    Ok(format!("{text}\nTotal Usage - {} loaders, {classes} classes ({archived} shared):\n\n{summary}", loaders.len()))
}

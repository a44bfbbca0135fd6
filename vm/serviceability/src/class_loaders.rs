//! Reports on the class loaders. None of them reaches a safepoint, so objects stay in place and classes stay loaded.

use bromo_engine::classes::usage::{GroupUsage, LoaderUsage};
use bromo_engine::{Handle, Thread};
use bromo_jdk::management::diagnostics::loader_name;
use bromo_runtime::one_line;
use foldhash::{HashMap, HashSet};

/// Deeper loaders are indented no further, so that the text grows only with their number.
const DEEPEST_INDENT: usize = 64;

/// Zero for the boot loader.
fn address(thread: &Thread, loader: Option<Handle>) -> usize {
    loader.map_or(0, |loader| loader.address(thread).0)
}

fn parent<'s>(thread: &Thread<'s>, loader: &LoaderUsage) -> Option<Handle<'s>> {
    loader.object?.get_object(thread, thread.vm.known().fields.loader_parent)
}

/// The loaders that the VM knows, the boot loader first, and then those of their ancestors that it does not.
pub(crate) fn all<'s>(thread: &Thread<'s>) -> Vec<LoaderUsage<'s>> {
    let mut loaders = thread.loader_usage();
    let mut seen: HashSet<_> = loaders.iter().map(|loader| address(thread, loader.object)).collect();
    let mut next = 0;
    while let Some(loader) = loaders.get(next) {
        let object = parent(thread, loader);
        if seen.insert(address(thread, object)) {
            loaders.push(LoaderUsage { object, ..LoaderUsage::default() });
        }
        next += 1;
    }
    loaders
}

/// Its name if it has one, and its class.
pub(crate) fn title(thread: &Thread, loader: &LoaderUsage) -> String {
    let Some(object) = loader.object else { return "<bootstrap>".into() };
    let name = loader_name(thread, object).map(|name| format!("{name:?}, ")).unwrap_or_default();
    format!("{name}{}", one_line(object.class(thread)))
}

/// One to a line.
pub(crate) fn class_names(loader: &LoaderUsage, indent: &str) -> String {
    let classes = loader.own.classes.iter().chain(&loader.hidden.classes);
    classes.map(|class| format!("{indent}{}\n", one_line(class))).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct TreeOptions {
    pub shows_classes: bool,
    pub is_verbose: bool,
    /// Whether siblings that look the same and have no children share a line.
    pub folds: bool,
}

/// Each loader under its parent.
pub(crate) fn tree(thread: &Thread, options: TreeOptions) -> String {
    let loaders = all(thread);
    let mut children = HashMap::<usize, Vec<&LoaderUsage>>::default();
    for loader in &loaders[1..] {
        children.entry(address(thread, parent(thread, loader))).or_default().push(loader);
    }
    let folds = options.folds && !options.shows_classes && !options.is_verbose;

    let mut text = String::new();
    // A stack, since a program decides how deep the tree is. Each loader has its depth, and how many it stands for.
    let mut pending = vec![(&loaders[0], 0, 1)];
    while let Some((loader, depth, count)) = pending.pop() {
        let indent = "      ".repeat(DEEPEST_INDENT.min(depth));
        let more = if count > 1 { format!(" (+ {} more)", count - 1) } else { String::new() };
        text += &format!("{indent}+-- {}{more}\n", title(thread, loader));
        let (indent, own) = (indent + "      |     ", address(thread, loader.object));
        if options.is_verbose {
            let classes = loader.own.classes.len() + loader.hidden.classes.len();
            text += &format!("{indent}object {own:#018x}, {classes} classes\n");
        }
        if options.shows_classes {
            text += &class_names(loader, &indent);
        }

        let (first, mut places) = (pending.len(), HashMap::<String, usize>::default());
        for child in children.remove(&own).unwrap_or_default() {
            let may_fold = folds && !children.contains_key(&address(thread, child.object));
            let place = may_fold.then(|| *places.entry(title(thread, child)).or_insert(pending.len()));
            match place.and_then(|place| pending.get_mut(place)) {
                Some((.., count)) => *count += 1,
                None => pending.push((child, depth + 1, 1)),
            }
        }
        pending[first..].reverse();
    }
    text
}

/// A table in HotSpot's layout. The third column has the VM's id of the loader.
pub(crate) fn statistics(thread: &Thread) -> String {
    let figures = |usage: &GroupUsage| [usage.classes.len(), usage.size.0, usage.used.0];
    let row = |start: &str, [classes, size, used]: [usize; 3], end: &str| {
        format!("{start:58}  {classes:6}  {size:8}  {used:8}  {end}\n")
    };
    let mut text = format!("{:20}{:20}{:19}Classes   ChunkSz   BlockSz  Type\n", "ClassLoader", "Parent", "CLD*");
    let (loaders, mut totals) = (all(thread), [0; 3]);
    for loader in &loaders {
        let (own, parent) = (address(thread, loader.object), address(thread, parent(thread, loader)));
        let start = format!("{own:#018x}  {parent:#018x}  {:#018x}", loader.id.map_or(0, |id| id.0));
        let class = loader.object.map_or("<boot class loader>".into(), |it| one_line(it.class(thread)).to_string());
        text += &row(&start, figures(&loader.own), &class);
        if !loader.hidden.classes.is_empty() {
            text += &row("", figures(&loader.hidden), " + hidden classes");
        }
        for part in [figures(&loader.own), figures(&loader.hidden)] {
            totals = std::array::from_fn(|index| totals[index] + part[index]);
        }
    }
    text + &row(&format!("Total = {}", loaders.len()), totals, "")
        + "ChunkSz: the bytes of metaspace that the loader has taken. Archived classes take none\n\
           BlockSz: the part of those that is used\n"
}

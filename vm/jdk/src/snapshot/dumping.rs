//! Taking the snapshot.

use std::path::PathBuf;

use bromo_classfile::bytecode::{self, Instruction, InvokeKind};
use bromo_classfile::mutf8;
use bromo_engine::classes::{self, Known, symbol};
use bromo_engine::execution::exceptions::Error;
use bromo_engine::{Handle, JavaResult, Thread, Value};
use bromo_layout::{BasicType, ClassId, LoaderId};
use bromo_runtime::{Section, Snapshot};

use super::{audit, repair};
use crate::known::NamedFields;
use crate::{Settings, boot, jdk, known, launch, reflection, threads};

/// Stands in every made-up property, so that a string which comes from one can be told.
pub(super) const MARK: &str = "@dump@";
/// The same for the number of processors.
pub(super) const MARKED_PROCESSORS: usize = 0x0bad_c0de;

/// What to have ready, beyond what booting needs. Only the boot loader's classes count.
pub struct Contents<'a> {
    pub classes: Vec<&'a str>,
    /// The class that has it, and the name and descriptor of its call site.
    pub lambdas: Vec<[&'a str; 3]>,
}

/// The settings of a VM that is to dump. Its process must have no environment but `JAVA_HOME`, and no terminal.
pub fn dump_settings(home: PathBuf, release: u32) -> Settings {
    let marked =
        ["user.dir", "user.home", "user.name", "java.io.tmpdir", "java.library.path", "java.class.path", "os.version"];
    let mut properties: Vec<_> = marked.map(|name| (name.into(), format!("/{MARK}").into())).into();
    properties.extend(["user.language", "user.country", "user.timezone"].map(|name| (name.into(), MARK.into())));
    Settings { properties, processors: MARKED_PROCESSORS, is_dumping: true, ..Settings::new(home, release) }
}

/// Boots the library, gets `contents` ready, and takes the snapshot.
pub fn dump(thread: &mut Thread, contents: &Contents<'_>) -> Result<Snapshot, String> {
    let (root, words) = prepare(thread, contents).map_err(|_| launch::describe_exception(thread))?;
    audit::check_natives(thread)?;
    let mut properties = Vec::new();
    let mut snapshot =
        thread.take_snapshot(root, &words, &mut |thread, object| audit::inspect(thread, object, &mut properties))?;
    properties.sort();
    properties.dedup();
    snapshot[Section::Properties as usize] = properties.join("\n").into();
    Ok(snapshot)
}

fn prepare(thread: &mut Thread, contents: &Contents<'_>) -> JavaResult<(Handle, Vec<u32>)> {
    if !thread.scope(boot::run_first_phases)? {
        return Err(thread.throw(Error::INTERNAL, "the module system did not start"));
    }
    for name in repair::CLASSES.iter().chain(&contents.classes) {
        thread.scope(|thread| link(thread, name))?;
    }
    for &[class, name, descriptor] in &contents.lambdas {
        thread.scope(|thread| {
            link(thread, class)?.map_or(Ok(()), |class| link_lambdas(thread, class, name, descriptor))
        })?;
    }
    thread.scope(warm_up_concatenation)?;
    forget_environment(thread)?;
    thread.loaded_classes().into_iter().try_for_each(|class| thread.link_quiet_instructions(class))?;
    let all = [thread.java_thread()].into_iter().chain(threads::held_back(thread)).collect::<Vec<_>>();
    let root = thread.new_array_from(known().classes.thread, all, |_, object| Ok(object))?;
    thread.java_thread().into_iter().for_each(|main| main.set(thread, known().fields.thread_data, 0u64));
    Ok((
        root,
        repair::Plan {
            initializers: audit::native_initializers(thread),
            packages: jdk().boot_loader.package_symbols(),
        }
        .to_words(),
    ))
}

/// A list may be from another update of the JDK, or name other loaders' classes. Those are left out.
fn link(thread: &mut Thread, name: &str) -> JavaResult<Option<ClassId>> {
    if jdk().boot_loader.find(&mutf8::from_str(name)).is_none() {
        return Ok(None);
    }
    let loaded = classes::load(thread, LoaderId::BOOT, symbol(mutf8::from_str(name)))?;
    loaded.map(|class| classes::link(thread, class).map(|()| class)).transpose()
}

fn link_lambdas(thread: &mut Thread, class: ClassId, name: &str, descriptor: &str) -> JavaResult<()> {
    for method in class.methods.ids() {
        let body = method.body();
        for (bci, instruction) in bytecode::instructions(body.code.items()) {
            if let Instruction::Invoke(InvokeKind::Dynamic, index) = instruction
                && body.pool.member(index).name.is(name)
                && body.pool.member(index).descriptor.is(descriptor)
            {
                thread.link_call_site_ahead(method, bci)?;
            }
        }
    }
    Ok(())
}

/// The JDK's own classes do not concatenate through `invokedynamic`, so the forms for the usual shapes are made here.
fn warm_up_concatenation(thread: &mut Thread) -> JavaResult<()> {
    use BasicType::{Boolean, Char, Double, Int, Long, Reference};
    const KINDS: [BasicType; 6] = [Reference, Int, Long, Char, Boolean, Double];
    let (core, factory) = (thread.vm.known(), thread.boot_class("java/lang/invoke/StringConcatFactory")?);
    let lookups = thread.boot_class("java/lang/invoke/MethodHandles$Lookup")?;
    let lookup = thread.mirror(lookups).get_object(thread, Known::offset(lookups, "IMPL_LOOKUP"));
    let make = factory.methods.ids().find(|method| method.name.is("makeConcatWithConstants"));
    let make = make.ok_or_else(|| thread.throw(Error::NO_SUCH_METHOD, "makeConcatWithConstants"))?;
    classes::initialize(thread, factory)?;
    let singles = KINDS.map(|kind| vec![kind]);
    let pairs = KINDS[..3].iter().flat_map(|&first| KINDS[..3].iter().map(move |&second| vec![first, second]));
    let triples = (0..8).map(|bits: usize| (0..3).map(|at| KINDS[bits >> at & 1]).collect());
    for shape in singles.into_iter().chain(pairs).chain(triples).chain([vec![Reference; 4]]) {
        let class_of = |&kind: &BasicType| if kind == Reference { core.classes.string } else { core.class_of(kind) };
        let types = [
            thread.mirror(core.classes.string).into(),
            reflection::class_array(thread, shape.iter().map(class_of))?.into(),
        ];
        let descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
        let shape_type = thread.call_static(known().classes.method_type, "methodType", descriptor, &types)?;
        for recipe in ["\u{1}".repeat(shape.len()), "-\u{1}".repeat(shape.len()), "-\u{1}".repeat(shape.len()) + "-"] {
            let (recipe, constants) =
                (thread.new_string(&recipe)?.into(), thread.new_array_of(core.classes.object, 0)?);
            thread.call(make, &[lookup.into(), recipe, shape_type, recipe, constants.into()])?;
        }
    }
    Ok(())
}

/// Clears what [`repair`] makes again.
fn forget_environment(thread: &mut Thread) -> JavaResult<()> {
    let clear = |thread: &Thread, field: bromo_layout::FieldId| {
        thread.mirror(field.class).set_value(thread, field.offset, field.basic_type, Value::Long(0));
    };
    for (class, name) in repair::REMADE_STATICS {
        let class = thread.boot_class(class)?;
        let field = class.field_named(name).ok_or_else(|| thread.throw(Error::NO_SUCH_FIELD, name))?;
        clear(thread, field);
    }
    for class in repair::REINITIALIZED {
        let class = thread.boot_class(class)?;
        classes::initialize(thread, class)?;
        let statics = class.fields.ids().filter(|field| field.flags.is_static() && field.constant_value == 0);
        statics.for_each(|field| clear(thread, field));
    }
    repair::application_loader(thread)?.write(thread, "ucp", Value::NULL);
    // The first phase adds the main thread to its group.
    let main = thread.java_thread().ok_or_else(|| thread.throw_null_pointer())?;
    let group = main.get_object(thread, known().fields.thread_group).ok_or_else(|| thread.throw_null_pointer())?;
    group.write(thread, "threads", Value::NULL);
    group.write(thread, "nthreads", 0);
    group.write(thread, "nUnstartedThreads", group.read(thread, "nUnstartedThreads").int() + 1);
    Ok(())
}

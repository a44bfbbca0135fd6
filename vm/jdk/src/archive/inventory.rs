//! What an archive holds, for tools: a line for each class, with its name, its source and a digest of its members.

use bromo_classfile::bytecode::{self, op};
use bromo_engine::Thread;
use bromo_layout::ClassId;
use xxhash_rust::xxh3::Xxh3;

use super::application::{Kind, Source};

/// A hash of a class's supertypes and members, whether they are read from metadata or from a class file.
#[derive(Default)]
pub struct Digest(Xxh3);

impl Digest {
    pub fn text(&mut self, text: &[u8]) {
        self.0.update(&(text.len() as u64).to_le_bytes());
        self.0.update(text);
    }

    /// Leaves out the two bytes of each `invokedynamic` in which the VM keeps a number.
    pub fn code(&mut self, code: &[u8]) {
        let mut code = code.to_vec();
        let sites: Vec<_> = bytecode::instructions(&code)
            .map(|(bci, _)| bci as usize)
            .filter(|&bci| code[bci] == op::INVOKEDYNAMIC)
            .collect();
        sites.into_iter().for_each(|bci| code[bci + 3..bci + 5].fill(0));
        self.text(&code);
    }

    pub fn finish(&self) -> String {
        format!("{:016x}", self.0.digest())
    }
}

fn digest(class: ClassId) -> String {
    let mut digest = Digest::default();
    class.super_class.iter().chain(class.interfaces.iter()).for_each(|parent| digest.text(parent.name.bytes()));
    for field in class.fields.iter().filter(|field| !field.injected) {
        [field.name, field.descriptor].into_iter().for_each(|symbol| digest.text(symbol.bytes()));
    }
    for method in class.methods.iter() {
        [method.name, method.descriptor].into_iter().for_each(|symbol| digest.text(symbol.bytes()));
        digest.code(&method.body().code);
    }
    digest.finish()
}

/// A source is `jrt:/module`, `jar:index` in the class path, `module:index` in the module path, `custom` or `generated`.
pub(super) fn take(thread: &Thread, sources: &[Source], orphans: &[ClassId]) -> Vec<u8> {
    let on_class_path = sources.iter().filter(|source| source.is_on_class_path()).enumerate().map(|jar| ("jar", jar));
    let on_module_path = sources.iter().filter(|source| source.kind == Kind::OnModulePath).enumerate();
    let jars: std::collections::HashMap<_, _> = on_class_path
        .chain(on_module_path.map(|jar| ("module", jar)))
        .flat_map(|(path, (index, source))| source.classes.iter().map(move |&class| (class, (path, index))))
        .collect();
    let modules = &thread.vm.classes.modules;
    let line = |class: ClassId| {
        let source = match (jars.get(&class), modules.info(modules.module_of(class))) {
            (Some((path, index)), _) if !class.is_hidden => format!("{path}:{index}"),
            (_, Some(module)) if !class.is_hidden => format!("jrt:/{}", module.name),
            _ => "generated".into(),
        };
        format!("{} {source} {}\n", digest(class), class.name.to_string().escape_debug())
    };
    let custom = |&class: &ClassId| format!("{} custom {}\n", digest(class), class.name.to_string().escape_debug());
    let loaded = thread.loaded_classes().into_iter().filter(|class| class.pool.is_some());
    orphans.iter().map(custom).chain(loaded.map(line)).collect::<String>().into()
}

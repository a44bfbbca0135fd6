//! What an archive holds, for tools: a line for each class, with its name, its source and a digest of its members.

use bromo_classfile::bytecode::{self, op};
use bromo_layout::ClassId;
use bromo_runtime::ClassSource;
use xxhash_rust::xxh3::Xxh3;

/// A hash of a class's supertypes and members, whether they are read from metadata or from a class file.
#[derive(Default)]
pub struct Digest(Xxh3);

impl Digest {
    /// Adds a name or a descriptor.
    pub fn text(&mut self, text: &[u8]) {
        self.0.update(&(text.len() as u64).to_le_bytes());
        self.0.update(text);
    }

    /// Adds valid bytecode, without the two bytes of each `invokedynamic` in which the VM keeps a number.
    pub fn code(&mut self, code: &[u8]) {
        let mut code = code.to_vec();
        let sites: Vec<_> = bytecode::instructions(&code)
            .map(|(bci, _)| bci as usize)
            .filter(|&bci| code[bci] == op::INVOKEDYNAMIC)
            .collect();
        for bci in sites {
            code[bci + 3..bci + 5].fill(0);
        }
        self.text(&code);
    }

    /// The hash, as the inventory writes it.
    pub fn finish(&self) -> String {
        format!("{:016x}", self.0.digest())
    }
}

fn digest(class: ClassId) -> String {
    let mut digest = Digest::default();
    for parent in class.super_class.iter().chain(class.interfaces.iter()) {
        digest.text(parent.name.bytes());
    }
    for field in class.fields.iter().filter(|field| !field.injected) {
        digest.text(field.name.bytes());
        digest.text(field.descriptor.bytes());
    }
    for method in class.methods.iter() {
        digest.text(method.name.bytes());
        digest.text(method.descriptor.bytes());
        digest.code(&method.body().code);
    }
    digest.finish()
}

/// The archive's section of that name.
pub(crate) fn inventory(classes: &[(ClassId, ClassSource)]) -> Vec<u8> {
    let mut text = String::new();
    for (class, source) in classes {
        let source = match source {
            ClassSource::Module(name) => format!("jrt:/{name}"),
            ClassSource::ClassPath(index) => format!("jar:{index}"),
            ClassSource::ModulePath(index) => format!("module:{index}"),
            ClassSource::CustomLoader => "custom".into(),
            ClassSource::Generated => "generated".into(),
        };
        text += &format!("{} {source} {}\n", digest(*class), class.name.to_string().escape_debug());
    }
    text.into()
}

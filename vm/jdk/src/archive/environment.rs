//! The made-up environment of a dump, and taking it out of the heap again.

use std::path::PathBuf;

use bromo_engine::errors::Error;
use bromo_engine::{JavaResult, Thread, Value, classes};
use bromo_layout::{BasicType, FieldId};
use bromo_runtime::ArchivedObject;

use super::repair;
use crate::known::NamedFields;
use crate::{JavaThread, Settings, known, release};

/// The settings of a VM that is to dump. Its process must have no environment but `JAVA_HOME`, and no terminal.
pub fn dump_settings(home: PathBuf, release: u32) -> Settings {
    let (text, processors) = (ArchivedObject::PLACEHOLDER_TEXT, ArchivedObject::PLACEHOLDER_PROCESSORS);
    let marked =
        ["user.dir", "user.home", "user.name", "java.io.tmpdir", "java.library.path", "java.class.path", "os.version"];
    let mut properties: Vec<_> = marked.map(|name| (name.into(), format!("/{text}").into())).into();
    properties.extend(["user.language", "user.country", "user.timezone"].map(|name| (name.into(), text.into())));
    Settings { properties, processors, is_dumping: true, ..Settings::new(home, release) }
}

/// The first phase decodes the real user's name, home and working folder before it drops them for the made-up ones.
/// One with an accent takes another way through the code, which must leave no trace.
pub(crate) fn rehearse_decoding(thread: &mut Thread) -> JavaResult<()> {
    thread.call_static(known().classes.system, "setJavaLangAccess", "()V", &[])?;
    for text in ["e", "eé"] {
        let bytes = thread.new_primitive_array(BasicType::Byte, text.as_bytes())?;
        let arguments = [bytes.into(), thread.new_string("US-ASCII")?.into()];
        thread.construct(thread.vm.known().classes.string, "([BLjava/lang/String;)V", &arguments)?;
    }
    Ok(())
}

/// Clears what [`repair`] makes again, and returns the statics among that.
pub(super) fn clear(thread: &mut Thread) -> JavaResult<Vec<FieldId>> {
    let mut cleared = Vec::new();
    let mut clear = |thread: &Thread, field: FieldId| {
        cleared.push(field);
        thread.mirror(field.class).set_value(thread, field, Value::primitive(field.basic_type, 0));
    };
    for (class, name) in repair::REMADE_STATICS.iter().chain(release().remade_statics) {
        let class = thread.boot_class(class)?;
        let field = class.field_named(name).ok_or_else(|| thread.throw(Error::NO_SUCH_FIELD, name))?;
        clear(thread, field);
    }
    for class in repair::REINITIALIZED {
        let class = thread.boot_class(class)?;
        classes::initialize(thread, class)?;
        let statics = class.fields.ids().filter(|field| field.flags.is_static() && field.constant_value == 0);
        for field in statics {
            clear(thread, field);
        }
    }
    repair::application_loader(thread)?.write(thread, "ucp", Value::NULL);
    if release().groups_list_threads {
        remove_main_from_group(thread)?;
    }
    Ok(cleared)
}

/// The first phase adds it again.
fn remove_main_from_group(thread: &mut Thread) -> JavaResult<()> {
    let main = thread.java_thread().ok_or_else(|| thread.throw_null_pointer())?;
    let group = JavaThread(main).group(thread).ok_or_else(|| thread.throw_null_pointer())?;
    group.write(thread, "threads", Value::NULL);
    group.write(thread, "nthreads", 0);
    group.write(thread, "nUnstartedThreads", group.read(thread, "nUnstartedThreads").int() + 1);
    Ok(())
}

//! The constant pools of a chunk, and the encoding of the fields that refer to them.
//!
//! A constant is encoded when it is first named, so it does not matter if its class is unloaded before the next flush.
//! No key is ever used again for something else, since readers carry constants over from one chunk to the next.

use std::collections::BTreeMap;

use bromo_engine::classes::modules::ModuleId;
use bromo_engine::stack::tracing::{Tier, TracedFrame};
use bromo_engine::{Thread, Vm};
use bromo_layout::{Annotations, Bci, ClassId, LoaderId, MethodId, Symbol};
use foldhash::{HashMap, HashSet};

use crate::encoding::{put_integer, put_string};
use crate::library::Library;
use crate::types::{FieldType, Types};
use crate::values::{Field, ThreadDescription, Value};

const STRING: &str = "java.lang.String";

/// Its bodies must be loaded.
#[derive(Default)]
pub(crate) struct StackTrace {
    /// From the newest.
    pub frames: Vec<TracedFrame>,
    pub is_truncated: bool,
}

#[derive(Default)]
struct Pool {
    count: u64,
    entries: Vec<u8>,
}

type TraceIdentity = (Vec<(MethodId, Bci, Tier)>, bool);

/// The keys of what can be unloaded, whose ids may then come to mean something else.
#[derive(Default)]
struct MetadataKeys {
    classes: HashMap<ClassId, u64>,
    methods: HashMap<MethodId, u64>,
    packages: HashMap<(LoaderId, Symbol), u64>,
    modules: HashMap<ModuleId, u64>,
    loaders: HashMap<LoaderId, u64>,
    traces: HashMap<TraceIdentity, u64>,
}

pub(crate) struct Constants {
    types: &'static Types,
    last_key: u64,
    /// What the next checkpoint is to have, by type.
    unwritten: BTreeMap<u64, Pool>,
    texts: HashMap<u64, HashMap<String, u64>>,
    threads: HashSet<u64>,
    groups: HashMap<Vec<String>, u64>,
    metadata: MetadataKeys,
    /// A class has the same key in every chunk, since tools group samples by it.
    lasting: HashMap<ClassId, u64>,
    is_metadata_stale: bool,
    /// These have keys. Their names are in the heap, which not every publisher of an event may read.
    undescribed_loaders: Vec<(LoaderId, u64)>,
}

impl Constants {
    pub fn new(types: &'static Types) -> Self {
        Self {
            types,
            last_key: 0,
            unwritten: BTreeMap::new(),
            texts: HashMap::default(),
            threads: HashSet::default(),
            groups: HashMap::default(),
            metadata: MetadataKeys::default(),
            lasting: HashMap::default(),
            is_metadata_stale: false,
            undescribed_loaders: Vec::new(),
        }
    }

    /// Starts on the constants of another chunk.
    pub fn clear(&mut self) {
        *self = Self { last_key: self.last_key, lasting: std::mem::take(&mut self.lasting), ..Self::new(self.types) };
    }

    /// The pools of a checkpoint, after their count. `None` if no constant is new.
    pub fn take_unwritten(&mut self) -> Option<Vec<u8>> {
        let pools = Some(std::mem::take(&mut self.unwritten)).filter(|pools| !pools.is_empty())?;
        let mut out = Vec::new();
        put_integer(&mut out, pools.len() as u64);
        for (type_id, pool) in pools {
            put_integer(&mut out, type_id);
            put_integer(&mut out, pool.count);
            out.extend(pool.entries);
        }
        Some(out)
    }

    /// The keys stay good for the rest of the pause, so that other classes which it unloads can be named.
    pub fn note_unloaded(&mut self, class: ClassId) {
        self.is_metadata_stale = true;
        self.lasting.remove(&class);
        // A hidden class can go without its loader.
        let position = self.undescribed_loaders.iter().position(|&(loader, _)| loader == class.loader);
        if let Some(position) = position.filter(|_| !class.is_hidden) {
            let (_, key) = self.undescribed_loaders.swap_remove(position);
            self.add("jdk.types.ClassLoader", key, &[]);
        }
    }

    /// Its instructions have other lines now.
    pub fn note_redefined(&mut self) {
        self.metadata.traces.clear();
    }

    /// Must be called before anything is named, unless classes are being unloaded.
    pub fn forget_unloaded(&mut self) {
        if std::mem::take(&mut self.is_metadata_stale) {
            self.metadata = MetadataKeys::default();
        }
    }

    pub fn describe_loaders(&mut self, thread: &Thread, library: &dyn Library) {
        while let Some((loader, key)) = self.undescribed_loaders.pop() {
            let object = thread.loader_object(loader);
            let name = object.and_then(|object| library.loader_name(thread, object));
            let class = object.map(|object| object.class(thread));
            self.add("jdk.types.ClassLoader", key, fields! { type: class, name: name.as_ref() });
        }
    }

    pub fn put_fields(&mut self, out: &mut Vec<u8>, declared: &[FieldType], given: &[Field<'_>]) {
        for field in declared {
            let value = given.iter().find(|(name, _)| *name == field.name).map_or(Value::Null, |&(_, value)| value);
            self.put_value(out, field, value);
        }
    }

    fn put_struct(&mut self, out: &mut Vec<u8>, type_name: &str, given: &[Field<'_>]) {
        if let Some(found) = self.types.get(type_name) {
            self.put_fields(out, &found.fields, given);
        }
    }

    fn put_value(&mut self, out: &mut Vec<u8>, field: &FieldType, value: Value<'_>) {
        let integer = if let Value::Integer(integer) = value { integer } else { 0 };
        let fraction = if let Value::Fraction(fraction) = value { fraction } else { 0.0 };
        match (field.type_name.as_str(), value) {
            (_, Value::Encoded(bytes)) => out.extend_from_slice(bytes),
            _ if field.is_array => out.push(0),
            (type_name, _) if field.is_key => put_integer(out, self.key_of(type_name, value)),
            ("boolean" | "byte", _) => out.push(integer as u8),
            ("char" | "short" | "int", _) => put_integer(out, (integer as u32).into()),
            ("long", _) => put_integer(out, integer as u64),
            ("float", _) => out.extend((fraction as f32).to_be_bytes()),
            ("double", _) => out.extend(fraction.to_be_bytes()),
            (STRING, Value::Text(text)) => put_string(out, Some(text)),
            (STRING, _) => put_string(out, None),
            (type_name, Value::Struct(fields)) => self.put_struct(out, type_name, fields),
            (type_name, _) => self.put_struct(out, type_name, &[]),
        }
    }

    fn key_of(&mut self, type_name: &str, value: Value<'_>) -> u64 {
        match value {
            Value::Integer(key) => key as u64,
            Value::Text(text) => self.text(type_name, text),
            Value::Class(class) => self.class(class),
            Value::Method(method) => self.method(method),
            Value::Loader(loader) => self.loader(loader),
            Value::Thread(thread) => self.thread(thread),
            Value::Null | Value::Fraction(_) | Value::Struct(_) | Value::Encoded(_) => 0,
        }
    }

    fn new_key(&mut self) -> u64 {
        self.last_key += 1;
        self.last_key
    }

    fn add_encoded(&mut self, type_name: &str, key: u64, bytes: &[u8]) {
        let Some(type_id) = self.types.id_of(type_name) else { return };
        let pool = self.unwritten.entry(type_id).or_default();
        pool.count += 1;
        put_integer(&mut pool.entries, key);
        pool.entries.extend_from_slice(bytes);
    }

    fn add(&mut self, type_name: &str, key: u64, fields: &[Field<'_>]) {
        let mut bytes = Vec::new();
        self.put_struct(&mut bytes, type_name, fields);
        self.add_encoded(type_name, key, &bytes);
    }

    fn add_new(&mut self, type_name: &str, fields: &[Field<'_>]) -> u64 {
        let key = self.new_key();
        self.add(type_name, key, fields);
        key
    }

    /// The library chooses the keys of strings.
    pub fn add_text(&mut self, type_name: &str, key: u64, text: &str) {
        let mut bytes = Vec::new();
        put_string(&mut bytes, Some(text));
        self.add_encoded(type_name, key, &bytes);
    }

    fn text(&mut self, type_name: &str, text: &str) -> u64 {
        let type_id = self.types.id_of(type_name).unwrap_or(0);
        if let Some(&key) = self.texts.get(&type_id).and_then(|texts| texts.get(text)) {
            return key;
        }
        let key = self.new_key();
        self.add_text(type_name, key, text);
        self.texts.entry(type_id).or_default().insert(text.into(), key);
        key
    }

    pub fn class(&mut self, class: ClassId) -> u64 {
        if let Some(&key) = self.metadata.classes.get(&class) {
            return key;
        }
        let (name, package) = (class.name.to_string(), self.package(class.element()));
        let new_key = self.new_key();
        let key = *self.lasting.entry(class).or_insert(new_key);
        self.add(
            "java.lang.Class",
            key,
            fields! {
                classLoader: class.loader,
                name: &name,
                package: package,
                modifiers: class.modifiers,
                hidden: class.is_hidden,
            },
        );
        *self.metadata.classes.entry(class).or_insert(key)
    }

    fn package(&mut self, class: ClassId) -> Option<u64> {
        let package = class.package?;
        if let Some(&key) = self.metadata.packages.get(&(class.loader, package)) {
            return Some(key);
        }
        let modules = &Vm::get().classes.modules;
        let (name, module) = (package.to_string(), self.module(modules.module_of(class), class.loader));
        let key = self.add_new(
            "jdk.types.Package",
            fields! { name: &name, module: module, exported: modules.is_exported_to_all(class) },
        );
        Some(*self.metadata.packages.entry((class.loader, package)).or_insert(key))
    }

    fn module(&mut self, module: ModuleId, loader: LoaderId) -> u64 {
        if let Some(&key) = self.metadata.modules.get(&module) {
            return key;
        }
        let info = Vm::get().classes.modules.info(module);
        let key = self.add_new(
            "jdk.types.Module",
            fields! {
                name: info.as_ref().map(|info| &info.name),
                version: info.as_ref().and_then(|info| info.version.as_ref()),
                location: info.as_ref().and_then(|info| info.location.as_ref()),
                classLoader: loader,
            },
        );
        *self.metadata.modules.entry(module).or_insert(key)
    }

    fn loader(&mut self, loader: LoaderId) -> u64 {
        if let Some(&key) = self.metadata.loaders.get(&loader) {
            return key;
        }
        let key = self.new_key();
        if loader == LoaderId::BOOT {
            self.add("jdk.types.ClassLoader", key, fields! { name: "bootstrap" });
        } else {
            self.undescribed_loaders.push((loader, key));
        }
        *self.metadata.loaders.entry(loader).or_insert(key)
    }

    fn method(&mut self, method: MethodId) -> u64 {
        if let Some(&key) = self.metadata.methods.get(&method) {
            return key;
        }
        let (body, name, descriptor) = (method.body(), method.name.to_string(), method.descriptor.to_string());
        let key = self.add_new(
            "jdk.types.Method",
            fields! {
                type: body.class,
                name: &name,
                descriptor: &descriptor,
                modifiers: body.flags.0,
                hidden: body.annotations.has(Annotations::HIDDEN) || body.class.is_hidden,
            },
        );
        *self.metadata.methods.entry(method).or_insert(key)
    }

    pub fn has_thread(&self, key: u64) -> bool {
        self.threads.contains(&key)
    }

    pub fn thread(&mut self, thread: &ThreadDescription) -> u64 {
        let key = thread.key();
        if self.threads.insert(key) {
            let group = self.group(&thread.groups);
            let fields: &[Field<'_>] = fields! {
                osName: (!thread.is_virtual).then_some(&thread.name),
                osThreadId: thread.kernel_id,
                javaName: thread.java_id.map(|_| &thread.name),
                javaThreadId: thread.java_id,
                group: group,
                virtual: thread.is_virtual,
            };
            self.add("java.lang.Thread", key, fields);
        }
        key
    }

    fn group(&mut self, ancestry: &[String]) -> Option<u64> {
        let mut parent = None;
        for start in (0..ancestry.len()).rev() {
            let names = &ancestry[start..];
            let key = match self.groups.get(names) {
                Some(&key) => key,
                None => {
                    let key = self.add_new("jdk.types.ThreadGroup", fields! { parent: parent, name: &names[0] });
                    *self.groups.entry(names.to_vec()).or_insert(key)
                }
            };
            parent = Some(key);
        }
        parent
    }

    /// Zero, which is null, for one without frames.
    pub fn stack_trace(&mut self, trace: &StackTrace) -> u64 {
        if trace.frames.is_empty() {
            return 0;
        }
        let places = trace.frames.iter().map(|frame| (frame.body.method, frame.bci, frame.tier));
        let identity = (places.collect(), trace.is_truncated);
        if let Some(&key) = self.metadata.traces.get(&identity) {
            return key;
        }
        let mut frames = Vec::new();
        put_integer(&mut frames, trace.frames.len() as u64);
        for &frame in &trace.frames {
            self.put_frame(&mut frames, frame);
        }
        let key = self.add_new(
            "jdk.types.StackTrace",
            fields! { truncated: trace.is_truncated, frames: Value::Encoded(&frames) },
        );
        *self.metadata.traces.entry(identity).or_insert(key)
    }

    fn put_frame(&mut self, out: &mut Vec<u8>, TracedFrame { body, bci, tier }: TracedFrame) {
        let frame_type = match tier {
            _ if body.flags.is_native() => "Native",
            Tier::Interpreted => "Interpreted",
            Tier::Compiled => "JIT compiled",
            Tier::Inlined => "Inlined",
        };
        let fields: &[Field<'_>] = fields! {
            method: body.method,
            lineNumber: body.line_at(bci).map_or(-1, i32::from),
            bytecodeIndex: body.original_bci(bci),
            type: frame_type,
        };
        self.put_struct(out, "jdk.types.StackFrame", fields);
    }
}

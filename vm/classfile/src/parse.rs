//! Reading and format checking (JVMS 4.8), with the checks and the messages of HotSpot.

/// Returns a `ClassFormatError` unless the condition holds. The message gains " in class file" and the class's name.
macro_rules! require {
    ($parser:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($parser.malformed(format_args!($($message)+)));
        }
    };
}

mod attributes;
mod class_attributes;
mod code;
mod flags;
mod members;
mod names;
mod pool;

use std::borrow::Cow;
use std::fmt;
use std::hash::Hash;

use foldhash::{HashSet, HashSetExt};

use crate::mutf8::to_str_lossy as text;
use crate::reader::Reader;
use crate::{ClassFile, Constant, ConstantPool, Error, ErrorKind, Table, Version};

type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug)]
pub struct ParseOptions<'a> {
    /// The major version of the running JDK.
    pub max_major_version: u16,
    pub preview_enabled: bool,
    /// Skips the checks of UTF-8, names, descriptors, modifiers and duplicates, as HotSpot does for the boot loader and
    /// for reflection accessors. The structure and every index are still checked.
    pub trusted: bool,
    /// Skips only the checks of class, field and method names, as HotSpot does for the platform and system loaders.
    pub relaxed_names: bool,
    /// The name that was asked for, if any. A class with another name is a `NoClassDefFoundError`.
    pub expected_name: Option<&'a [u8]>,
}

impl Default for ParseOptions<'_> {
    fn default() -> Self {
        Self {
            max_major_version: Version::JAVA_17,
            preview_enabled: false,
            trusted: false,
            relaxed_names: false,
            expected_name: None,
        }
    }
}

impl<'a> ClassFile<'a> {
    /// Reads a class file and checks its format. What needs other classes, and the bytecode itself, is not checked.
    pub fn parse(bytes: &'a [u8], options: &ParseOptions<'_>) -> Result<Self> {
        let parser = Parser {
            options,
            name: options.expected_name.unwrap_or(b"<Unknown>"),
            major: 0,
            pool: ConstantPool::default(),
            bootstrap_methods_needed: 0,
        };
        parser.class_file(&mut Reader(bytes))
    }
}

struct Parser<'a, 'p> {
    options: &'p ParseOptions<'p>,
    /// The best name for messages so far.
    name: &'p [u8],
    major: u16,
    pool: ConstantPool<'a>,
    /// One more than the highest bootstrap method that the pool refers to.
    bootstrap_methods_needed: usize,
}

impl<'a: 'p, 'p> Parser<'a, 'p> {
    fn class_file(mut self, reader: &mut Reader<'a>) -> Result<ClassFile<'a>> {
        let (magic, minor, major) = (reader.u4()?, reader.u2()?, reader.u2()?);
        require!(self, magic == 0xcafe_babe, "Incompatible magic value {magic}");
        let mut class = ClassFile { version: Version { major, minor }, ..ClassFile::default() };
        self.check_version(class.version)?;
        self.major = major;

        let module_tag = self.constant_pool(reader)?;
        class.access_flags = self.class_flags(reader.u2()?, flags::CLASS)?;
        if let Some(tag) = module_tag {
            return Err(self.malformed(format_args!("Unknown constant tag {tag}")));
        }
        class.this_class = self.this_class(reader.u2()?)?;
        class.super_class = self.super_class(reader.u2()?)?;
        class.interfaces = self.interfaces(reader)?;

        let is_interface = class.access_flags.is_interface();
        class.fields = self.fields(reader, is_interface)?;
        class.methods = self.methods(reader, is_interface)?;
        self.class_attributes(reader, &mut class)?;
        if !reader.is_empty() {
            return Err(format_error(format!("Extra bytes at the end of class file {}", self.class_name())));
        }

        match class.super_class.and_then(|index| self.pool.class_name(index)) {
            None => require!(self, class.interfaces.is_empty(), "java.lang.Object cannot implement an interface"),
            Some(name) => {
                require!(self, !is_interface || name == OBJECT, "Interfaces must have java.lang.Object as superclass");
            }
        }
        class.constant_pool = self.pool;
        Ok(class)
    }

    fn check_version(&self, Version { major, minor }: Version) -> Result {
        let max = self.options.max_major_version;
        let name = || self.class_name();
        let version = || format!("(class file version {major}.{minor})");
        let message = if major < Version::JAVA_1 {
            format!("{} {} was compiled with an invalid major version", name(), version())
        } else if major > max {
            format!(
                "{} has been compiled by a more recent version of the Java Runtime {}, this version of the Java \
                 Runtime only recognizes class file versions up to {max}.0",
                name(),
                version()
            )
        } else if major < Version::JAVA_12 || minor == 0 {
            return Ok(());
        } else if minor != Version::PREVIEW_MINOR {
            format!("{} {} was compiled with an invalid non-zero minor version", name(), version())
        } else if major != max {
            format!(
                "{} {} was compiled with preview features that are unsupported. This version of the Java Runtime only \
                 recognizes preview features for class file version {max}.{minor}",
                name(),
                version()
            )
        } else if !self.options.preview_enabled {
            format!(
                "Preview features are not enabled for {} {}. Try running with '--enable-preview'",
                name(),
                version()
            )
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::UnsupportedClassVersion, message))
    }

    fn this_class(&mut self, index: u16) -> Result<u16> {
        let Some(name) = self.pool.class_name(index) else {
            return Err(self.malformed(format_args!("Invalid this class index {index} in constant pool")));
        };
        require!(self, !name.starts_with(b"["), "Bad class name");
        if self.options.expected_name.is_some_and(|expected| expected != name) {
            let message = format!("{} (wrong name: {})", text(name), self.class_name());
            return Err(Error::new(ErrorKind::NoClassDefFound, message));
        }
        self.name = name;
        Ok(index)
    }

    fn super_class(&self, index: u16) -> Result<Option<u16>> {
        if index == 0 && self.name == OBJECT {
            return Ok(None);
        }
        require!(self, self.is_class(index), "Invalid superclass index {index}");
        require!(self, !self.is_array_class(index), "Bad superclass name");
        Ok(Some(index))
    }

    fn interfaces(&self, reader: &mut Reader<'a>) -> Result<Table<'a, u16>> {
        let interfaces = reader.table()?;
        for index in interfaces.iter() {
            require!(self, self.is_class(index), "Interface name has bad constant pool index {index}");
            require!(self, !self.is_array_class(index), "Bad interface name");
        }
        if let Some(name) = self.duplicate(interfaces.iter().filter_map(|index| self.pool.class_name(index))) {
            return Err(self.malformed(format_args!("Duplicate interface name \"{}\"", text(name))));
        }
        Ok(interfaces)
    }
}

impl<'a> Parser<'a, '_> {
    fn class_name(&self) -> Cow<'_, str> {
        text(self.name)
    }

    #[cold]
    fn malformed(&self, message: fmt::Arguments<'_>) -> Error {
        format_error(format!("{message} in class file {}", self.class_name()))
    }

    #[inline]
    fn is_utf8(&self, index: u16) -> bool {
        matches!(self.pool.get(index), Constant::Utf8(_))
    }

    #[inline]
    fn is_class(&self, index: u16) -> bool {
        matches!(self.pool.get(index), Constant::Class { .. })
    }

    #[inline]
    fn is_name_and_type(&self, index: u16) -> bool {
        matches!(self.pool.get(index), Constant::NameAndType { .. })
    }

    fn is_array_class(&self, index: u16) -> bool {
        self.pool.class_name(index).is_some_and(|name| name.starts_with(b"["))
    }

    /// The text at an index that has been checked.
    #[inline]
    fn utf8(&self, index: u16) -> &'a [u8] {
        self.pool.utf8(index).unwrap_or_default()
    }

    /// The first key that equals an earlier one, unless the class is trusted.
    fn duplicate<K: Copy + Eq + Hash>(&self, mut keys: impl Iterator<Item = K> + Clone) -> Option<K> {
        /// Up to this many keys, comparing all pairs is quicker than building a set.
        const FEW: usize = 8;
        if self.options.trusted {
            return None;
        }
        let count = keys.clone().count();
        if count <= FEW {
            let is_repeat = |&(index, key): &(usize, K)| keys.clone().take(index).any(|earlier| earlier == key);
            return keys.clone().enumerate().find(is_repeat).map(|(_, key)| key);
        }
        let mut seen = HashSet::with_capacity(count);
        keys.find(|&key| !seen.insert(key))
    }
}

const OBJECT: &[u8] = b"java/lang/Object";

#[cold]
fn format_error(message: String) -> Error {
    Error::new(ErrorKind::ClassFormat, message)
}

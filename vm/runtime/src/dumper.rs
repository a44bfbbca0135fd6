//! The contract with the dumper, which decides what goes into an archive.

use std::ffi::OsStr;

use bromo_layout::{Bci, ClassId, FieldId, MethodId};

use crate::{Compiler, FastPaths, MethodName, MethodProfile, Runtime, Sections};

/// Makes the contents of an archive, in a VM that has been started for that and runs no program.
///
/// # Safety
/// Later runs map the result and run its code without checks. It must be what [`DumpView::save`] has returned, changed
/// only in [`Section::Inventory`](crate::Section). Its heap must hold nothing that is valid only in this process, such
/// as a native address: a dumper has to audit it.
pub unsafe trait Dumper {
    /// Calls [`Runtime::start_dump`], prepares classes through the view that this returns, and saves the VM.
    /// The error is a message for the user.
    fn dump(&self, runtime: &dyn Runtime, request: &DumpRequest<'_>) -> Result<Sections, String>;
}

/// The runs that an archive is for. The default is any run, with no code.
#[derive(Clone, Copy, Default)]
pub struct DumpRequest<'a> {
    pub class_path: &'a OsStr,
    pub module_path: Option<&'a OsStr>,
    /// A line for each option that names root modules.
    pub root_modules: &'a OsStr,
    /// Without one, the archive can have profiles but no code.
    pub code_target: Option<CodeTarget<'a>>,
}

/// What a run must have for archived code to suit it.
#[derive(Clone, Copy)]
pub struct CodeTarget<'a> {
    pub compiler: &'a dyn Compiler,
    pub fast_paths: FastPaths,
}

/// What a training run has shown about the program, by internal class names. The default is that there was none.
#[derive(Clone, Copy, Default)]
pub struct TrainingRun<'a> {
    /// The classes that it loaded. The class library can tell from them whether it installed a security manager.
    pub loaded: &'a [&'a str],
    /// The classes that it defined itself in a built-in loader. The dump does not find classes of these names.
    pub defined: &'a [&'a str],
}

/// Where an archived class has come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClassSource {
    /// The module of this name in the JDK.
    Module(String),
    /// The jar with this index in the class path.
    ClassPath(usize),
    /// The jar with this index in the module path.
    ModulePath(usize),
    /// The class file was given to [`DumpView::add_custom_classes`].
    CustomLoader,
    /// It has no class file, as with the class of a lambda.
    Generated,
}

/// An object that is about to be archived, as an audit sees it.
pub struct ArchivedObject {
    /// The characters, if it is a string.
    pub text: Option<String>,
    /// Whether it is a `Thread` that a thread of this process is running.
    pub is_running_thread: bool,
    /// Its `int` and `long` fields that are not constants, and for a `Class` also the statics.
    pub numbers: Vec<(FieldId, i64)>,
}

impl ArchivedObject {
    /// A dump makes up the user's name, folders and locale. Each has this in it, so that its copies can be found.
    pub const PLACEHOLDER_TEXT: &str = "@dump@";
    /// The number of processors that a dump makes up.
    pub const PLACEHOLDER_PROCESSORS: usize = 0x0bad_c0de;
}

/// The VM as a dumper sees it. The class library has booted, with a made-up environment and no other threads.
///
/// The steps are declared in the order in which they are taken. Any but the last can be left out. An error is a message
/// for the user, and ends the dump.
pub trait DumpView {
    /// Whether a class, by its internal name, is among those that find and load a main class.
    fn is_launcher_class(&self, name: &str) -> bool;

    /// Loads and links a class by its internal name, as the application's loader would. `None` if there is no such
    /// class or it cannot be linked: a run that needs it will meet the error itself.
    ///
    /// Classes lie in the archive in the order in which they are loaded.
    fn load_class(&mut self, name: &str) -> Result<Option<ClassId>, String>;

    /// Whether the class is one of the JDK's whose initialiser is known not to depend on the process.
    fn has_self_contained_initializer(&self, class: ClassId) -> bool;

    /// Whether initialising the class now would run any code that a program could notice.
    fn has_observable_initializer(&self, class: ClassId) -> bool;

    /// Runs the initialiser of a class. Every run from the archive finds it initialised.
    fn initialize(&mut self, class: ClassId) -> Result<(), String>;

    /// Links the lambda, concatenation or signature-polymorphic call at `bci`. It does nothing for any other
    /// instruction, or if a program could notice that the site was linked early.
    fn link_call_site(&mut self, method: MethodId, bci: Bci) -> Result<(), String>;

    /// Makes the method handles that the usual string concatenations and reflective calls need.
    fn warm_up_method_handles(&mut self) -> Result<(), String>;

    /// Clears what each start makes again, such as the properties and the standard streams. After this, only classes
    /// without an observable initialiser can be initialised.
    fn clear_environment(&mut self) -> Result<(), String>;

    /// Gives methods the profiles of a training run. Those that are not loaded, or have changed since, get none.
    fn add_profiles(&mut self, profiles: &[(&MethodName, &MethodProfile)]) -> Result<(), String>;

    /// Resolves those instructions of a class for which no program could tell the difference.
    fn resolve_instructions(&mut self, class: ClassId);

    /// Generates the interpreter, and compiles the methods that have been given profiles.
    fn compile(&mut self, target: CodeTarget<'_>) -> Result<(), String>;

    /// Builds and verifies class files, each with the number that its loader had in the training run. A run uses one
    /// when a loader defines the same bytes. Those that are malformed, or lack a supertype, are left out.
    fn add_custom_classes(&mut self, files: &[(u32, &[u8])]) -> Result<(), String>;

    /// The classes and interfaces that the archive will have.
    fn class_sources(&self) -> Vec<(ClassId, ClassSource)>;

    /// The native methods that have been called.
    fn called_natives(&self) -> Vec<MethodId>;

    /// Whether a native method is known to leave nothing behind, and learn nothing, that a start does not make again.
    fn is_harmless_native(&self, method: MethodId) -> bool;

    /// The first code that has read the number of processors and that a start would not run again, if any has.
    fn processor_count_reader(&self) -> Option<String>;

    /// Has the owner of each table save it, and copies the metadata and the live objects. The VM cannot go on afterwards.
    ///
    /// The pages of the classes in `first_used` are faulted in ahead at each start. `audit` is shown every object, and
    /// may say what is wrong with it. The error then has the path to it from a root.
    fn save(
        self: Box<Self>,
        first_used: &[ClassId],
        audit: &mut dyn FnMut(&ArchivedObject) -> Option<String>,
    ) -> Result<Sections, String>;
}

//! The JDK's own `libjava.so`.

use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

use bromo_engine::errors::Error;
use bromo_engine::{Handle, JavaResult, StartError, Thread, Thrown};
use bromo_jni::entry::Env;
use bromo_layout::Address;

/// The path of the library with this file name in the JDK at `home`. `None` if there is none, or if `name` is a path.
pub fn library_in_jdk(home: &Path, name: &[u8]) -> Option<CString> {
    let file = home.join("lib").join(OsStr::from_bytes(name));
    if name.contains(&b'/') || !file.is_file() {
        return None;
    }
    CString::new(file.as_os_str().as_bytes()).ok()
}

/// `dlopen`, with the loader's message if it fails.
pub(crate) fn open_library(path: &CStr, flags: c_int) -> Result<Address, String> {
    // SAFETY: the path is a C string. What a library does when it is loaded is for whoever names it to answer for.
    unsafe {
        let library = crate::x64::dlopen(path.as_ptr(), flags);
        // The constructor of a library that was built with `-ffast-math` changes it.
        bromo_jni::reset_float_mode();
        let message = if library.is_null() { libc::dlerror() } else { return Ok(Address::of(library)) };
        Err(if message.is_null() {
            "not loaded".into()
        } else {
            CStr::from_ptr(message).to_string_lossy().into_owned()
        })
    }
}

/// The library of the JDK that the system's loader could not find. Its message starts with the name that it looked for.
fn missing_from_jdk(message: &str) -> Option<CString> {
    let (name, _) = message.split_once(": ")?;
    library_in_jdk(&crate::jdk().settings.home, name.as_bytes())
}

/// Opens a library that may need some of the JDK's, such as `libjawt.so`. The JDK's launcher has their folder on its run
/// path, which a program outside the JDK cannot have. But the loader also finds, by name, a library that is open already.
pub(crate) fn open_with_dependencies(path: &CStr) -> Result<Address, String> {
    let mut supplied = Vec::new();
    loop {
        let message = match open_library(path, libc::RTLD_LAZY) {
            Ok(library) => return Ok(library),
            Err(message) => message,
        };
        let Some(missing) = missing_from_jdk(&message).filter(|missing| !supplied.contains(missing)) else {
            return Err(message);
        };
        open_library(&missing, libc::RTLD_LAZY)?;
        supplied.push(missing);
    }
}

/// `library` is from [`open_library`], and is never closed.
pub(crate) fn find_in_library(library: Address, name: &CStr) -> Option<Address> {
    // SAFETY: the library is open, and the name is a C string.
    Some(Address::of(unsafe { libc::dlsym(library.as_ptr(), name.as_ptr()) })).filter(|&found| found != Address::NULL)
}

/// It is opened only when the library boots, so that [`prefetch`](crate::prefetch()) has had its time.
static LIBJAVA: OnceLock<Address> = OnceLock::new();

pub(crate) fn open() -> Result<(), StartError> {
    // Were there no `libjvm.so` in the process, the system's loader would bring in HotSpot's.
    open_library(c"libjvm.so", libc::RTLD_LAZY | libc::RTLD_NOLOAD).map_err(|_| {
        StartError("this program was not linked to stand in for libjvm.so; see docs/embedding.md".into())
    })?;
    let path =
        CString::new(crate::jdk().settings.home.join("lib/libjava.so").as_os_str().as_bytes()).unwrap_or_default();
    let opened =
        open_library(&path, libc::RTLD_LAZY).map_err(|cause| StartError(format!("cannot load libjava: {cause}")))?;
    LIBJAVA.get_or_init(|| opened);
    Ok(())
}

pub(crate) fn find(name: &CStr) -> Option<Address> {
    find_in_library(*LIBJAVA.get()?, name)
}

/// Decodes text from the system, such as an argument or a path, as the library itself does.
pub(crate) fn platform_string<'s>(thread: &mut Thread<'s>, text: &OsStr) -> JavaResult<Handle<'s>> {
    type NewString = for<'s> extern "C" fn(Env<'s>, *const c_char) -> Option<Handle<'s>>;
    if text.is_ascii() {
        return thread.new_string(&text.to_string_lossy());
    }
    let function = find(c"JNU_NewStringPlatform").zip(CString::new(text.as_bytes()).ok());
    let (function, text) =
        function.ok_or_else(|| thread.throw(Error::ILLEGAL_ARGUMENT, "the text cannot be decoded"))?;
    // SAFETY: that is the function's signature in `jni_util.h`, and it runs while this thread is safe.
    let (function, env) = unsafe { (std::mem::transmute::<usize, NewString>(function.0), Env::of(thread)) };
    thread.blocked(|| function(env, text.as_ptr())).ok_or(Thrown)
}

pub(crate) fn platform_strings<'s>(thread: &mut Thread<'s>, texts: &[impl AsRef<OsStr>]) -> JavaResult<Handle<'s>> {
    let string = thread.vm.known().classes.string;
    thread.new_array_from(string, texts, |thread, text| platform_string(thread, text.as_ref()).map(Some))
}

//! The system's folders for this processor.

/// Where HotSpot looks for libraries: its own list, with the folders that Debian's build adds.
pub(super) const LIBRARY_FOLDERS: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
    /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

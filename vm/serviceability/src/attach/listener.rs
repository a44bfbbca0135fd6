//! The socket through which the JDK's tools attach. Only the VM's own user, and root, are served.

use std::fs::{self, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bromo_engine::{Thread, exit};
use parking_lot::Mutex;

use super::{BOOTED, requests};
use crate::shared_folder::{SHARED_FOLDER, own_user};

/// How long to wait after `accept` has failed, as it does while the process is out of descriptors.
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// It is replaced if its file is removed, as cleaners of `/tmp` do.
static CURRENT: Mutex<Option<Arc<UnixListener>>> = Mutex::new(None);

fn socket_path() -> PathBuf {
    Path::new(SHARED_FOLDER).join(format!(".java_pid{}", std::process::id()))
}

fn is_trusted(user: libc::uid_t) -> bool {
    user == own_user() || user == 0
}

/// Whether a tool has left the file that says what its `SIGQUIT` is for.
pub(crate) fn is_requested() -> bool {
    let name = format!(".attach_pid{}", std::process::id());
    let is_mark = |path: PathBuf| fs::symlink_metadata(path).is_ok_and(|file| is_trusted(file.uid()));
    [".", SHARED_FOLDER].into_iter().any(|folder| is_mark(Path::new(folder).join(&name)))
}

fn is_own_socket(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket() && file.uid() == own_user())
}

/// A killed process with this id may have left its socket. A tool that found it would never ask for a new one.
pub(crate) fn remove_stale_socket() {
    let (path, current) = (socket_path(), CURRENT.lock());
    if current.is_none() && is_own_socket(&path) {
        let _ = fs::remove_file(path);
    }
}

/// The socket gets its name only when it is private, since a tool refuses one that is not.
fn bind(path: &Path) -> io::Result<UnixListener> {
    let unfinished = path.with_added_extension("tmp");
    // An earlier process with this id may have left a socket. Anything else there is not the VM's to remove.
    for path in [path, &unfinished].into_iter().filter(|path| is_own_socket(path)) {
        fs::remove_file(path)?;
    }
    let listener = UnixListener::bind(&unfinished)?;
    // SAFETY: `getegid` has no preconditions.
    let group = unsafe { libc::getegid() };
    let published = fs::set_permissions(&unfinished, Permissions::from_mode(0o600))
        .and_then(|()| std::os::unix::fs::lchown(&unfinished, None, Some(group)))
        .and_then(|()| fs::hard_link(&unfinished, path));
    fs::remove_file(&unfinished).and(published).map(|()| listener)
}

/// The thread runs meanwhile, so the process cannot exit before the socket is listed for removal.
pub(crate) fn start(thread: &Thread) {
    let (path, mut current) = (socket_path(), CURRENT.lock());
    if current.is_some() && is_own_socket(&path) {
        return;
    }
    let started = bind(&path).map(Arc::new).and_then(|listener| {
        exit::remove_at_exit(path.clone());
        if let Some(old) = current.replace(listener.clone()) {
            // SAFETY: the descriptor is open. This only ends the `accept` that waits on it.
            unsafe { libc::shutdown(old.as_raw_fd(), libc::SHUT_RDWR) };
        }
        bromo_threads::spawn(thread.vm.options.stack_size, move || serve(&listener)).inspect_err(|_| {
            *current = None;
            let _ = fs::remove_file(&path);
        })
    });
    if let Err(cause) = started {
        log::warn!(target: "os", "cannot listen for tools at {}: {cause}", path.display());
    }
}

fn peer_user(stream: &UnixStream) -> Option<libc::uid_t> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the pointer is to a `ucred` of that size.
    let status = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    (status == 0).then_some(peer.uid)
}

fn serve(listener: &Arc<UnixListener>) {
    BOOTED.wait();
    let mut thread = Thread::attach_patiently();
    let is_current = || CURRENT.lock().as_ref().is_some_and(|current| Arc::ptr_eq(current, listener));
    while thread.blocked(is_current) {
        match thread.blocked(|| listener.accept()) {
            Ok((stream, _)) if peer_user(&stream).is_some_and(is_trusted) => requests::answer(&mut thread, &stream),
            Ok(_) => {}
            Err(_) => thread.blocked(|| std::thread::sleep(RETRY_DELAY)),
        }
    }
    bromo_jdk::threads::exit(thread);
}

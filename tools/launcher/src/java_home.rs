//! `--create-jdk`: a `JAVA_HOME` whose programs are bromo, and whose other files are links into an installed JDK.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::command_line::Tool;
use crate::error::{Result, error};
use crate::installation::{ARCHIVES, Installation};
use crate::sharing;

const LIBRARY: &str = "lib/server/libjvm.so";
/// The folders of `lib` that hold HotSpot in one of its forms.
const HOTSPOT_FOLDERS: [&str; 5] = ["server", "client", "minimal", "zero", "dcevm"];

/// Makes it in `folder`, or brings one that is there up to date. Returns its absolute path.
pub fn create(jdk: &Installation, folder: &Path) -> Result<PathBuf> {
    let failed = |cause| error!("Cannot create a JDK in {}: {cause}", folder.display());
    let is_in_use = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some());
    if is_in_use && !folder.join(ARCHIVES).is_dir() {
        return Err(failed(io::Error::other("it is not empty, and bromo did not make it")));
    }
    let home = populate(&jdk.base(), folder).map_err(failed)?;
    let mut dump = Command::new(home.join("bin/java"));
    sharing::dumper::run(dump.env_clear().arg("-Xshare:dump"))?;
    if home.join(LIBRARY).exists() {
        let created = Installation { home: home.clone(), ..jdk.clone() };
        sharing::dumper::run(sharing::dumper::stock_launcher(&created, &home.join(LIBRARY)).arg("-Xshare:dump"))?;
    }
    Ok(home)
}

fn populate(base: &Path, folder: &Path) -> io::Result<PathBuf> {
    for part in [ARCHIVES, "bin"] {
        fs::create_dir_all(folder.join(part))?;
    }
    // One process at a time replaces files, so a temporary one that it meets is from a process that was killed.
    let lock = fs::File::open(folder.join(ARCHIVES))?;
    let _ = lock.lock();
    let (home, executable) = (folder.canonicalize()?, std::env::current_exe()?);
    link_entries(base, &home, &["bin", "lib"])?;
    link_entries(&base.join("lib"), &home.join("lib"), &HOTSPOT_FOLDERS)?;

    // A tool knows itself by its file's name, which a symbolic link would not give it.
    let java = home.join("bin/java");
    replace(&java, |new| fs::copy(&executable, new).map(drop))?;
    for entry in fs::read_dir(base.join("bin"))? {
        if let Some(tool) = Tool::named(&entry?.file_name()) {
            replace(&home.join("bin").join(tool.name()), |new| fs::hard_link(&java, new))?;
        }
    }
    let places = ["libjvm.so", "../lib/bromo/libjvm.so", "../lib/server/libjvm.so"];
    if let Some(library) = places.iter().map(|place| executable.with_file_name(place)).find(|path| is_own(path, base)) {
        fs::create_dir_all(home.join("lib/server"))?;
        replace(&home.join(LIBRARY), |new| fs::copy(&library, new).map(drop))?;
    }
    Ok(home)
}

/// Whether there is such a library, and it is not the installed JDK's.
fn is_own(library: &Path, base: &Path) -> bool {
    library.canonicalize().is_ok_and(|library| !library.starts_with(base))
}

/// A file or folder that the user has put in a link's place stays.
fn link_entries(from: &Path, to: &Path, except: &[&str]) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let link = to.join(&name);
        if !except.iter().any(|&excepted| name == excepted) && (link.is_symlink() || !link.exists()) {
            replace(&link, |new| symlink(from.join(&name), new))?;
        }
    }
    Ok(())
}

/// In one step, so that programs which are running or starting see the old file or the new.
fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let new = path.with_added_extension("new");
    let _ = fs::remove_file(&new);
    make(&new).and_then(|()| fs::rename(&new, path))
}

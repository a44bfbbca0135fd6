//! Finds the JDK whose class library the VM will run.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Environment;
use crate::error::{Result, error};

/// The folder of a created JDK's archives, by which it is also known for one.
pub(crate) const ARCHIVES: &str = "lib/bromo";

/// Where packages and installers put JDKs, one to a subfolder.
const USUAL_FOLDERS: [&str; 5] = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt"];

/// An installed JDK, as its `release` file describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installation {
    /// Absolute, and free of symbolic links: the value of `java.home`.
    pub home: PathBuf,
    /// Such as 17.
    pub feature_release: u32,
    /// Such as `17.0.9`.
    pub version: String,
    /// Such as `17.0.9+9-Debian`. The plain version where the JDK does not say.
    pub runtime_version: String,
    pub implementor: Option<String>,
}

impl Installation {
    /// A program in a JDK's `bin` runs that JDK, and so does a `libjvm.so` in its `lib/server`. Next, `JAVA_HOME`
    /// decides if it is set. Otherwise this is the first JDK of a `supported` feature release that owns
    /// a `java` on `PATH`, or lies in the usual folders.
    pub fn find(environment: &Environment, supported: &[u32]) -> Result<Self> {
        Self::find_in(environment, &USUAL_FOLDERS.map(Path::new), supported)
    }

    /// The JDK in `home`, which must be complete and of a `supported` feature release.
    pub fn open(home: &Path, supported: &[u32]) -> Result<Self> {
        Self::describe(home)?.check(supported)
    }

    /// The folder of the installed JDK, whose files a [created](crate::java_home) one only links to.
    pub(crate) fn base(&self) -> PathBuf {
        let link = fs::read_link(self.home.join("lib/modules")).ok().filter(|_| self.archive_folder().is_some());
        link.and_then(|modules| Some(modules.ancestors().nth(2)?.to_owned())).unwrap_or_else(|| self.home.clone())
    }

    /// Only a created JDK has one.
    pub(crate) fn archive_folder(&self) -> Option<PathBuf> {
        Some(self.home.join(ARCHIVES)).filter(|folder| folder.is_dir())
    }

    fn find_in(environment: &Environment, folders: &[&Path], supported: &[u32]) -> Result<Self> {
        let library = crate::module_file::library().and_then(|file| home_around(file, "lib/server"));
        if let Some(home) = library.or_else(|| home_around(environment.executable.as_ref()?, "bin")) {
            return Self::open(home, supported);
        }
        if let Some(home) = environment.java_home.as_deref().filter(|home| !home.is_empty()) {
            return Self::open(Path::new(home), supported).map_err(|cause| error!("JAVA_HOME: {cause}"));
        }

        let on_path = environment.path.iter().flat_map(std::env::split_paths).filter_map(|folder| {
            let java = folder.join("java").canonicalize().ok()?;
            Some(java.parent()?.parent()?.to_owned())
        });
        let mut first_refusal = None;
        for home in on_path.chain(folders.iter().flat_map(|folder| subfolders(folder))) {
            match Self::describe(&home).map(|jdk| jdk.check(supported)) {
                Ok(Ok(jdk)) => return Ok(jdk),
                Ok(Err(refusal)) => first_refusal = first_refusal.or(Some(refusal)),
                Err(_not_a_jdk) => {}
            }
        }
        let cause = first_refusal.map_or_else(|| "No JDK found".to_owned(), |refusal| refusal.0);
        Err(error!("{cause}. Install JDK {}, or set JAVA_HOME to one.", alternatives(supported)))
    }

    fn describe(home: &Path) -> Result<Self> {
        let file = home.join("release");
        let unreadable = |cause| error!("{} is not a JDK: cannot read {}: {cause}", home.display(), file.display());
        let bytes = fs::read(&file).map_err(unreadable)?;
        let text = String::from_utf8_lossy(&bytes);
        let field = |name: &str| {
            let lines = text.trim_start_matches('\u{FEFF}').lines();
            let (_, value) = lines.filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == name)?;
            Some(value.trim().trim_matches('"').to_owned())
        };

        let version = field("JAVA_VERSION").unwrap_or_default();
        Ok(Self {
            home: home.canonicalize().map_err(unreadable)?,
            feature_release: feature_release(&version)
                .ok_or_else(|| error!("{} does not give a JAVA_VERSION", file.display()))?,
            runtime_version: field("JAVA_RUNTIME_VERSION").unwrap_or_else(|| version.clone()),
            implementor: field("IMPLEMENTOR"),
            version,
        })
    }

    fn check(self, supported: &[u32]) -> Result<Self> {
        let home = self.home.display();
        if !supported.contains(&self.feature_release) {
            let (found, wanted) = (self.feature_release, alternatives(supported));
            return Err(error!("{home} is JDK {found}, and bromo runs on JDK {wanted}"));
        }
        match ["lib/modules", "lib/libjava.so"].into_iter().find(|part| !self.home.join(part).is_file()) {
            Some(part) => Err(error!("the JDK in {home} is incomplete: it has no {part}")),
            None => Ok(self),
        }
    }
}

/// The JDK that has `file` in its `folder`.
fn home_around<'a>(file: &'a Path, folder: &str) -> Option<&'a Path> {
    let parent = file.parent().filter(|parent| parent.ends_with(folder))?;
    parent.ancestors().nth(Path::new(folder).iter().count()).filter(|home| home.join("lib/modules").exists())
}

/// Up to JDK 8, a version starts with `1.`.
fn feature_release(version: &str) -> Option<u32> {
    version.strip_prefix("1.").unwrap_or(version).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Sorted, so that the choice does not depend on the file system.
fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn alternatives(releases: &[u32]) -> String {
    releases.iter().map(u32::to_string).collect::<Vec<_>>().join(" or ")
}

#[cfg(test)]
mod tests {
    use tempfile::tempdir;

    use super::*;

    fn install(home: PathBuf, version: &str) -> PathBuf {
        for file in ["bin/java", "lib/modules", "lib/libjava.so"].map(|file| home.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        fs::write(home.join("release"), format!("JAVA_VERSION_DATE=\"x\"\r\n\r\nJAVA_VERSION=\"{version}\"\r\n"))
            .unwrap();
        home.canonicalize().unwrap()
    }

    #[test]
    fn java_home_decides_even_when_it_is_wrong() {
        let root = tempdir().unwrap();
        let good = install(root.path().join("mön jdk"), "17.0.9");
        let old = install(root.path().join("old"), "1.8.0_392");
        let find = |home: &Path| {
            let environment = Environment { java_home: Some(home.into()), ..Environment::default() };
            Installation::find_in(&environment, &[root.path()], &[17, 21])
        };

        let found = find(&good).unwrap();
        assert_eq!((&found.home, found.feature_release, &*found.runtime_version), (&good, 17, "17.0.9"));
        assert!(find(&old).unwrap_err().0.ends_with("is JDK 8, and bromo runs on JDK 17 or 21"));
        assert!(find(root.path()).unwrap_err().0.contains("is not a JDK"));
        fs::remove_file(good.join("lib/modules")).unwrap();
        assert!(find(&good).unwrap_err().0.ends_with("it has no lib/modules"));
    }

    #[test]
    fn the_path_comes_before_the_usual_folders() {
        let root = tempdir().unwrap();
        let usual = install(root.path().join("a"), "17");
        let linked = install(root.path().join("b"), "21-ea");
        std::os::unix::fs::symlink(linked.join("bin/java"), root.path().join("java")).unwrap();
        let environment = Environment { path: Some(root.path().into()), ..Environment::default() };
        let find = |supported: &[u32]| Installation::find_in(&environment, &[root.path()], supported);

        assert_eq!(find(&[17, 21]).unwrap().home, linked);
        assert_eq!(find(&[17]).unwrap().home, usual);
        assert!(find(&[25]).unwrap_err().0.contains("is JDK 21, and bromo runs on JDK 25"));
    }

    #[test]
    fn no_jdk_says_what_to_do() {
        let error = Installation::find_in(&Environment::default(), &[], &[17]).unwrap_err();
        assert_eq!(error.0, "No JDK found. Install JDK 17, or set JAVA_HOME to one.");
    }
}

//! The limits that control groups of version 1 and 2 set on the process.
//!
//! Every start asks, so this reads few files. The mount table can be long, and is read only if a group is not in the
//! place where systemd and container runtimes put it.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

use crate::Bytes;

/// Version 1 has no word for "no limit", and gives a number near `i64::MAX`.
const UNLIMITED: u64 = 1 << 62;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    One,
    Two,
}

/// The process's group in one hierarchy, and those above it that can be seen.
struct Group {
    version: Version,
    mount_point: PathBuf,
    /// Relative to the mount point.
    path: PathBuf,
}

impl Group {
    /// Innermost first. The limit of each applies to all groups within it.
    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.path.ancestors().map(|path| self.mount_point.join(path))
    }
}

/// The groups that the process was in when this was made.
pub(crate) struct ControlGroups {
    /// Of the file system.
    root: PathBuf,
    /// A line for each hierarchy: `number:controllers:group`.
    membership: String,
    mount_table: OnceCell<Vec<u8>>,
}

impl ControlGroups {
    pub fn under(root: &Path) -> Self {
        let membership = String::from_utf8_lossy(&read_table(&root.join("proc/self/cgroup"))).into_owned();
        Self { root: root.to_owned(), membership, mount_table: OnceCell::new() }
    }

    pub fn memory_limit(&self) -> Option<Bytes> {
        let group = self.find("memory")?;
        let file = if group.version == Version::One { "memory.limit_in_bytes" } else { "memory.max" };
        let is_limit = |bytes: &u64| *bytes < UNLIMITED;
        let mut least = group.folders().filter_map(|folder| read_number(&folder.join(file))).filter(is_limit).min();
        // A container sees nothing above its own group, but version 1 tells it what applies from there.
        if least.is_none() && group.version == Version::One && group.path.as_os_str().is_empty() {
            least = inherited_memory_limit(&group.mount_point).filter(is_limit);
        }
        least.map(|bytes| Bytes(bytes as usize))
    }

    /// The quota of processor time, in processors and rounded up.
    pub fn processor_limit(&self) -> Option<usize> {
        let group = self.find("cpu")?;
        group.folders().filter_map(|folder| quota(&folder, group.version)).min()
    }

    /// A controller is in the hierarchy of version 2 unless one of version 1 has it.
    fn find(&self, controller: &str) -> Option<Group> {
        let hierarchies = || self.membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let (controllers, path) = hierarchies()
            .find(|(controllers, _)| controllers.split(',').any(|name| name == controller))
            .or_else(|| hierarchies().find(|(controllers, _)| controllers.is_empty()))?;
        let version = if controllers.is_empty() { Version::Two } else { Version::One };
        let path = Path::new(path);

        let mount_point = self.root.join("sys/fs/cgroup").join(controllers);
        if let Some(path) = below(path, Path::new("/"))
            && mount_point.join(path).join("cgroup.procs").exists()
        {
            return Some(Group { version, mount_point, path: path.to_owned() });
        }
        self.find_mounted(version, controller, path)
    }

    /// A mount may show only a part of its hierarchy. The best shows the most groups around `path`. If none shows it, as
    /// when the mount is from another namespace, the group at the mount point has to stand for it.
    fn find_mounted(&self, version: Version, controller: &str, path: &Path) -> Option<Group> {
        let table = self.mount_table.get_or_init(|| read_table(&self.root.join("proc/self/mountinfo")));
        let mounts = table.split(|&byte| byte == b'\n').filter_map(|line| Mount::parse(line, version, controller));
        let best = mounts.max_by_key(|mount| below(path, &mount.root).map(|path| path.iter().count()))?;
        Some(Group {
            version,
            mount_point: self.root.join(best.point.strip_prefix("/").ok()?),
            path: below(path, &best.root).map(Path::to_owned).unwrap_or_default(),
        })
    }
}

/// The way down from `top` to `path`. A group outside the process's namespace has `..` in its name.
fn below<'a>(path: &'a Path, top: &Path) -> Option<&'a Path> {
    path.strip_prefix(top).ok().filter(|rest| rest.components().all(|part| part != Component::ParentDir))
}

struct Mount {
    /// The group that is mounted.
    root: PathBuf,
    point: PathBuf,
}

impl Mount {
    /// A line of `mountinfo`, as proc(5) describes it, if it is of the hierarchy that has the controller.
    fn parse(line: &[u8], version: Version, controller: &str) -> Option<Self> {
        let mut fields = line.split(|&byte| byte == b' ');
        let (root, point) = (fields.nth(3)?, fields.next()?);
        fields.find(|&field| field == b"-")?;
        let (file_system, options) = (fields.next()?, fields.nth(1)?);
        let has_controller = || options.split(|&byte| byte == b',').any(|option| option == controller.as_bytes());
        let is_wanted = match version {
            Version::One => file_system == b"cgroup" && has_controller(),
            Version::Two => file_system == b"cgroup2",
        };
        is_wanted.then(|| Self { root: unescape(root), point: unescape(point) })
    }
}

/// The mount table writes a space, and the like, as a backslash and three octal digits.
fn unescape(mut field: &[u8]) -> PathBuf {
    let octal = |digits: &[u8]| u8::from_str_radix(OsStr::from_bytes(digits.get(..3)?).to_str()?, 8).ok();
    let mut bytes = Vec::with_capacity(field.len());
    while let [first, rest @ ..] = field {
        let escaped = if *first == b'\\' { octal(rest) } else { None };
        bytes.push(escaped.unwrap_or(*first));
        field = if escaped.is_some() { &rest[3..] } else { rest };
    }
    std::ffi::OsString::from_vec(bytes).into()
}

fn inherited_memory_limit(folder: &Path) -> Option<u64> {
    let statistics = String::from_utf8(read_table(&folder.join("memory.stat"))).ok()?;
    statistics.lines().find_map(|line| line.strip_prefix("hierarchical_memory_limit "))?.parse().ok()
}

/// Without a quota, version 1 gives -1 and version 2 gives `max`, and neither parses.
fn quota(folder: &Path, version: Version) -> Option<usize> {
    let (time, period): (u64, u64) = match version {
        Version::One => {
            (read_number(&folder.join("cpu.cfs_quota_us"))?, read_number(&folder.join("cpu.cfs_period_us"))?)
        }
        Version::Two => {
            let line = read_line(&folder.join("cpu.max"))?;
            let (time, period) = line.split_once(' ')?;
            (time.parse().ok()?, period.parse().ok()?)
        }
    };
    (time > 0 && period > 0).then(|| time.div_ceil(period) as usize)
}

fn read_number(file: &Path) -> Option<u64> {
    read_line(file)?.parse().ok()
}

/// For a file of one short line, which the kernel gives in one read.
fn read_line(file: &Path) -> Option<String> {
    let mut buffer = [0; 64];
    let length = File::open(file).ok()?.read(&mut buffer).ok()?;
    Some(str::from_utf8(&buffer[..length]).ok()?.trim().to_owned())
}

/// Empty if it cannot be read. `fs::read` would first ask for a size that these files do not have.
fn read_table(file: &Path) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(Bytes::kib(4).0);
    match File::open(file).and_then(|file| file.take(u64::MAX).read_to_end(&mut bytes)) {
        Ok(_) => bytes,
        Err(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The limits in mebibytes and processors, on a machine that has these files.
    fn limits(files: &[(&str, &str)]) -> (Option<usize>, Option<usize>) {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = root.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, format!("{text}\n")).unwrap();
        }
        let groups = ControlGroups::under(root.path());
        (groups.memory_limit().map(|limit| limit.0 >> 20), groups.processor_limit())
    }

    #[test]
    fn the_usual_place_needs_no_mount_table_and_a_parent_limits_its_children() {
        let files = [
            ("proc/self/cgroup", "0::/pod/a:b"),
            ("sys/fs/cgroup/pod/a:b/cgroup.procs", "1"),
            ("sys/fs/cgroup/pod/a:b/memory.max", "max"),
            ("sys/fs/cgroup/pod/a:b/cpu.max", "800000 100000"),
            ("sys/fs/cgroup/pod/memory.max", "1048576"),
            ("sys/fs/cgroup/pod/cpu.max", "201000 100000"),
        ];
        assert_eq!(limits(&files), (Some(1), Some(3)));
    }

    #[test]
    fn a_mount_may_show_a_part_of_the_hierarchy() {
        let mounts = "1 0 0:1 /other /other rw - cgroup cgroup rw,memory\n\
                      2 0 0:1 /docker/c /mön\\040groups rw shared:1 master:2 - cgroup cgroup rw,memory\n\
                      3 0 0:2 / /cpuset rw - cgroup cgroup rw,cpuset\n\
                      4 0 0:3 /docker/c /cpu rw - cgroup cgroup rw,cpuacct,cpu";
        let files = [
            ("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/c\n1:memory:/docker/c/job\n0::/"),
            ("proc/self/mountinfo", mounts),
            ("other/memory.limit_in_bytes", "1048576"),
            ("mön groups/memory.limit_in_bytes", "9223372036854771712"),
            ("mön groups/job/memory.limit_in_bytes", "2097152"),
            ("cpu/cpu.cfs_quota_us", "150000"),
            ("cpu/cpu.cfs_period_us", "100000"),
        ];
        assert_eq!(limits(&files), (Some(2), Some(2)));
    }

    #[test]
    fn version_one_tells_of_limits_from_above_the_mount() {
        let files = [
            ("proc/self/cgroup", "2:cpu:/\n1:memory:/"),
            ("sys/fs/cgroup/memory/cgroup.procs", "1"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"),
            ("sys/fs/cgroup/memory/memory.stat", "cache 0\nhierarchical_memory_limit 4194304"),
            ("sys/fs/cgroup/cpu/cgroup.procs", "1"),
            ("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"),
        ];
        assert_eq!(limits(&files), (Some(4), None));
    }

    #[test]
    fn the_mount_point_stands_for_a_group_that_it_does_not_show() {
        let files = [
            ("proc/self/cgroup", "0::/../elsewhere"),
            ("proc/self/mountinfo", "1 0 0:1 / /unified rw - cgroup2 none rw"),
            ("elsewhere/memory.max", "1048576"),
            ("unified/memory.max", "2097152"),
            ("unified/cpu.max", "max 100000"),
        ];
        assert_eq!(limits(&files), (Some(2), None));
    }

    #[test]
    fn files_that_are_absent_or_malformed_set_no_limit() {
        assert_eq!(limits(&[]), (None, None));
        let files = [
            ("proc/self/cgroup", "nonsense\n0::/"),
            ("proc/self/mountinfo", "1 0\n1 0 0:1 /\\7 /\\999 rw - cgroup2\n2 0 0:1 / /groups rw - cgroup2 none rw"),
            ("groups/memory.max", ""),
            ("groups/cpu.max", "100000 0"),
        ];
        assert_eq!(limits(&files), (None, None));
    }
}

//! The readers of module images, archives and class lists.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bromo::jdk::Image;
use bromo::runtime::{Archive, Section};
use bromo_cds::ArchiveFile;
use bromo_cds::class_list::ClassList;

/// A file of this process's own, in the working folder.
pub fn with_content(bytes: &[u8]) -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| format!("input-{}", std::process::id()).into());
    // ext4 flushes a file that is written over, which would leave the fuzzer waiting for the disk.
    let _ = std::fs::remove_file(&*PATH);
    std::fs::write(&*PATH, bytes).expect("the working folder can be written to");
    &PATH
}

pub fn image(bytes: &[u8]) {
    let Ok(image) = Image::open(with_content(bytes)) else { return };
    for (module, file) in [("m", "A.class"), ("m", "p/A.class"), ("java.base", "java/lang/Object.class"), ("", "")] {
        assert!(image.read(module, file).ok().flatten().is_none_or(|resource| resource.len() <= bytes.len()));
    }
}

/// A file whose checksum is right counts as code, so only its framing is read here.
pub fn archive(bytes: &[u8]) {
    ClassList::parse(&String::from_utf8_lossy(bytes));
    let mut file = bytes.to_vec();
    if let Some((head, rest)) = file.split_at_mut_checked(16) {
        head[8..].copy_from_slice(&xxhash_rust::xxh3::xxh3_64(rest).to_le_bytes());
    }
    if let Ok(archive) = ArchiveFile::open_any(with_content(&file)) {
        assert!(Section::ALL.into_iter().map(|section| archive.section(section).len()).sum::<usize>() <= file.len());
    }
}

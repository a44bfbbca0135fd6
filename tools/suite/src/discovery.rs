//! Finds the tests under a root.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::description::{self, Description};

pub struct Test {
    /// As jtreg has it: the path from the root, and `#id` if the file describes several tests.
    pub name: String,
    pub file: PathBuf,
    /// A test whose tags are wrong fails, and does not stop the others.
    pub description: Result<Description, String>,
}

impl Test {
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }
}

/// In order of name.
pub fn find(root: &Path) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for file in files(root, "java")? {
        let source = read(&file)?;
        let path = file.strip_prefix(root)?.display();
        let class = file.file_stem().unwrap_or_default().to_string_lossy();
        let comments = description::comments(&source);
        for (index, comment) in comments.iter().enumerate() {
            let name = match comment.id() {
                Some(id) => format!("{path}#{id}"),
                None if comments.len() > 1 => format!("{path}#id{index}"),
                None => path.to_string(),
            };
            let description = comment.describe(&class).map_err(|error| format!("{error:#}"));
            tests.push(Test { name, file: file.clone(), description });
        }
    }
    Ok(tests)
}

/// The files in and below `folder` that have this extension, sorted.
pub fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries: Vec<_> = WalkDir::new(folder).sort_by_file_name().into_iter().collect::<Result<_, _>>()?;
    let paths = entries.into_iter().map(walkdir::DirEntry::into_path);
    Ok(paths.filter(|path| path.extension().is_some_and(|it| it == extension) && path.is_file()).collect())
}

pub fn read(file: &Path) -> Result<String> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

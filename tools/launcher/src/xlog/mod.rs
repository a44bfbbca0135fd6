//! `-Xlog`: HotSpot's logging syntax, in front of the `log` crate.
//!
//! The target of a record is its set of tags: `log::info!(target: "gc+heap", …)`. A level that no output wants costs
//! one load and one comparison.

mod changes;
mod config;
mod decorators;
mod file;
mod selection;
mod sink;

pub(crate) use changes::{is_printed, perform, set_printed};
pub use config::LogConfig;

/// The answer to `-Xlog:help`.
pub fn help() -> String {
    format!(
        "\
-Xlog[:[SELECTIONS][:[OUTPUT][:[DECORATORS][:OUTPUT-OPTIONS]]]]
-Xlog:disable      Turn all logging off, warnings included

SELECTIONS      tag[+tag...][*][=level], separated by commas; the last that matches decides.
                Without * the tags must be exactly those of the message. `all` matches every message.
Levels          off, error, warning, info (the default), debug, trace
OUTPUT          stdout (the default), stderr, or file=PATH, where %p is the process id, %t the time, %hn the host
DECORATORS      `none`, or some of these; the default is uptime,level,tags
                {}
OUTPUT-OPTIONS  filecount=5,filesize=20m: how many full files to keep, and when one is full; 0 turns it off
                foldmultilines=true: write a message of several lines as one, with \\n between them

Examples        -Xlog:gc    -Xlog:gc*=debug:file=gc.log:time,tags    -Xlog:class+load:stderr:none

Every tag of HotSpot is accepted, whether or not bromo logs anything under it.
",
        decorators::names().collect::<Vec<_>>().join(", ")
    )
}

//! The texts that `--help` and `-X` print.

use crate::options::Flags;
use crate::usage::command;

pub(super) const EXTRA_OPTIONS: &str = "\
Extra options:
  -Xms<SIZE>, -Xmx<SIZE>           The initial and the largest size of the heap, such as 512m or 4g
  -Xmn<SIZE>                       The largest size of the young generation
  -Xss<SIZE>                       The size of a thread's stack
  -Xminf<SHARE>, -Xmaxf<SHARE>     The least and the largest free share of the heap, from 0 to 1
  -Xint                            Only interpret
  -Xcomp                           Compile each method before it first runs
  -Xmixed                          Interpret, and compile what is hot (the default)
  -Xbatch                          Wait for the compiler instead of running on
  -Xbootclasspath/a:<PATH>         Append to the boot class path
  -Xverify:all|remote|none         Which classes to verify; remote, the default, leaves out the boot loader's
  -Xrs                             Leave SIGHUP, SIGINT, SIGQUIT and SIGTERM alone
  -Xlog[:<WHAT>[:<OUTPUT>[:<DECORATORS>]]]
                                   Log; -Xlog:help has the syntax
  -Xloggc:<FILE>                   Log collections to a file, in detail under -XX:+PrintGCDetails
  -Xinternalversion                Print bromo's own version, and exit
  -XshowSettings[:all|vm|properties|locale|system]
                                   Print settings, and go on
  -Xdiag                           Say more when the main class cannot be started
  -Xshare:auto|on|off              Start from an archive if there is one, or insist on it, or never
  -Xshare:dump                     Write an archive, and exit";

/// The answer to `--help`.
pub fn standard() -> String {
    command().render_help().to_string()
}

/// The answer to `-X`.
pub fn extra() -> String {
    format!("{EXTRA_OPTIONS}\n\n{}", Flags::help())
}

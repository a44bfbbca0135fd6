//! The settings of the recorder as a whole.

use std::ffi::CStr;

use bromo_jdk::flight_recorder::commands::Configuration;

/// The names that `JFR.configure` takes, with their help.
pub(crate) const CONFIGURABLE: [(&CStr, &CStr); 10] = [
    (c"repositorypath", c"The folder in which recordings are kept until they are dumped"),
    (c"dumppath", c"Where a recording without a file name is dumped"),
    (c"stackdepth", c"The most frames in a stack trace"),
    (c"globalbuffercount", c"Accepted, and has no effect"),
    (c"globalbuffersize", c"Accepted, and has no effect"),
    (c"thread_buffer_size", c"The size of each thread's buffer"),
    (c"memorysize", c"The most memory for events that are not yet in a file"),
    (c"maxchunksize", c"The size at which the next file of the repository is begun"),
    (c"samplethreads", c"Accepted, and has no effect"),
    (c"preserve-repository", c"Keep the repository when the VM exits"),
];

fn size(text: &str) -> Option<i64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let shift = ["", "k", "m", "g"].iter().position(|unit| text[digits.len()..].eq_ignore_ascii_case(unit))? * 10;
    digits.parse::<u32>().ok().and_then(|number| i64::from(number).checked_mul(1 << shift))
}

/// The option and the command have other names for some of them.
pub(crate) fn configuration<'a>(pairs: impl Iterator<Item = (&'static str, &'a str)>) -> Result<Configuration, String> {
    let mut all = Configuration::default();
    for (name, value) in pairs {
        let wrong = || format!("{value:?} is no value for {name}");
        let (number, switch) = (|| size(value).ok_or_else(wrong), || value.parse::<bool>().map_err(|_| wrong()));
        match name {
            "repository" | "repositorypath" => all.repository = Some(value.into()),
            "dumppath" => all.dump_path = Some(value.into()),
            "stackdepth" => all.stack_depth = Some(number()?.try_into().map_err(|_| wrong())?),
            "numglobalbuffers" | "globalbuffercount" => all.global_buffers = Some(number()?),
            "globalbuffersize" => all.global_buffer_size = Some(number()?),
            "threadbuffersize" | "thread_buffer_size" => all.thread_buffer_size = Some(number()?),
            "memorysize" => all.memory_size = Some(number()?),
            "maxchunksize" => all.chunk_size = Some(number()?),
            "samplethreads" => all.samples_threads = Some(switch()?),
            "preserve-repository" => all.preserves_repository = Some(switch()?),
            "retransform" | "sampleprotection" => _ = switch()?,
            "old-object-queue-size" => _ = number()?,
            _ => return Err(format!("there is no setting {name:?}")),
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_have_binary_units() {
        assert_eq!(["7", "2k", "3M", "1g"].map(size), [Some(7), Some(2 << 10), Some(3 << 20), Some(1 << 30)]);
        assert_eq!(["", "k", "-1", "2kb"].map(size), [None; 4]);
    }
}

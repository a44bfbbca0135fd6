//! JDK 25's `-XX:AOT` options, which are other names for the options of archives. A configuration is a class list.

use super::{Flags, Sharing};
use crate::error::{Result, error};

pub(super) fn translate(flags: &mut Flags, sharing: &mut Sharing) -> Result<()> {
    let [mode, cache, output, configuration] =
        [&flags.aot_mode, &flags.aot_cache, &flags.aot_cache_output, &flags.aot_configuration].map(String::clone);
    if [&mode, &cache, &output, &configuration].iter().all(|option| option.is_empty()) {
        return Ok(());
    }
    let files = [
        &flags.shared_archive_file,
        &flags.shared_class_list_file,
        &flags.dump_loaded_class_list,
        &flags.archive_classes_at_exit,
    ];
    if *sharing != Sharing::Auto || files.iter().any(|file| !file.is_empty()) {
        return Err(error!("The -XX:AOT options cannot be mixed with -Xshare and the other options of archives"));
    }
    let mode = match mode.as_str() {
        "" | "auto" if output.is_empty() => "auto",
        "" | "auto" => "record",
        mode => mode,
    };
    match mode {
        "off" => *sharing = Sharing::Off,
        "auto" | "on" if !configuration.is_empty() => {
            return Err(error!("AOTConfiguration needs -XX:AOTMode=record or -XX:AOTMode=create"));
        }
        "auto" => flags.shared_archive_file = cache,
        "on" => (flags.shared_archive_file, *sharing) = (cache, Sharing::On),
        "record" if !cache.is_empty() => {
            return Err(error!(
                "AOTCache cannot be used while a run is recorded for AOTCacheOutput or AOTConfiguration"
            ));
        }
        "record" if output.is_empty() && configuration.is_empty() => {
            return Err(error!("-XX:AOTMode=record needs AOTCacheOutput or AOTConfiguration"));
        }
        "record" => (flags.archive_classes_at_exit, flags.dump_loaded_class_list) = (output, configuration),
        "create" if configuration.is_empty() || cache.is_empty() == output.is_empty() => {
            return Err(error!("-XX:AOTMode=create needs AOTConfiguration, and one of AOTCache and AOTCacheOutput"));
        }
        "create" => {
            flags.shared_archive_file = if cache.is_empty() { output } else { cache };
            (flags.shared_class_list_file, *sharing) = (configuration, Sharing::Dump);
        }
        _ => return Err(error!("AOTMode is '{mode}', and must be off, auto, on, record or create")),
    }
    Ok(())
}

//! The periodic events about the process and its machine. A figure that the system does not give is left out.

use std::collections::BTreeMap;
use std::fs::read_to_string;
use std::time::{Duration, Instant};

use bromo_jfr::{Event, Field, Kind, fields};
use bromo_os::thread::KernelId;
use bromo_os::{machine, process, thread};
use parking_lot::Mutex;

/// Processor time in user code and in the kernel, at one moment.
#[derive(Clone, Copy)]
struct Reading {
    at: Instant,
    times: [Duration; 2],
}

impl Reading {
    /// The shares of all processors that each has taken since then.
    fn loads_since(self, earlier: Self) -> [f64; 2] {
        let available = (self.at - earlier.at).as_secs_f64() * bromo_jdk::jdk().settings.processors as f64;
        [0, 1].map(|index| (self.times[index].saturating_sub(earlier.times[index]).as_secs_f64() / available).min(1.0))
    }
}

pub(super) fn record(kind: Kind, commit: impl Fn(&[Field])) {
    let memory = |name| machine::memory_figure(name).ok();
    match kind {
        Kind::CPULoad => _ = record_load(commit),
        Kind::CPUInformation => {
            let text = read_to_string("/proc/cpuinfo").unwrap_or_default();
            let values = |name| text.lines().filter_map(move |line| Some(line.strip_prefix(name)?.split_once(": ")?.1));
            let sockets = values("physical id").collect::<foldhash::HashSet<_>>().len().max(1);
            let cores = values("cpu cores").next().and_then(|count| count.parse::<usize>().ok());
            let (model, threads) = (values("model name").next(), values("processor").count());
            let cores = cores.map_or(threads, |each| each * sockets);
            commit(fields! { cpu: model, description: model, sockets: sockets, cores: cores, hwThreads: threads });
        }
        Kind::CPUTimeStampCounter => {
            let frequency = Duration::from_secs(1).as_nanos() as u64;
            commit(fields! { osFrequency: frequency, fastTimeFrequency: frequency });
        }
        Kind::OSInformation => commit(fields! { osVersion: read_to_string("/proc/version").ok().as_ref() }),
        Kind::PhysicalMemory => {
            let used = memory("MemTotal").zip(memory("MemAvailable")).map(|(total, available)| total - available);
            commit(fields! { totalSize: memory("MemTotal"), usedSize: used });
        }
        Kind::SwapSpace => commit(fields! { totalSize: memory("SwapTotal"), freeSize: memory("SwapFree") }),
        Kind::ResidentSetSize => {
            commit(
                fields! { size: machine::process_memory_figure("VmRSS").ok(), peak: machine::process_memory_figure("VmHWM").ok() },
            );
        }
        Kind::InitialEnvironmentVariable => {
            for (key, value) in std::env::vars_os() {
                commit(fields! { key: &*key.to_string_lossy(), value: &*value.to_string_lossy() });
            }
        }
        Kind::NativeLibrary => {
            let (maps, mut libraries) = (read_to_string("/proc/self/maps").unwrap_or_default(), BTreeMap::new());
            for (path, start, end) in maps.lines().filter_map(mapped_library) {
                libraries.entry(path).or_insert((start, end)).1 = end;
            }
            for (name, (start, end)) in libraries {
                commit(fields! { name: name, baseAddress: start, topAddress: end });
            }
        }
        _ => {}
    }
}

fn mapped_library(line: &str) -> Option<(&str, u64, u64)> {
    let (start, end) = line.split_once(' ')?.0.split_once('-')?;
    let path = Some(&line[line.find('/')?..]).filter(|path| path.contains(".so"))?;
    Some((path, u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?))
}

/// The ticks that all processors have been busy, and all of their ticks.
fn machine_ticks() -> Option<[u64; 2]> {
    let text = read_to_string("/proc/stat").ok()?;
    let ticks: Vec<u64> =
        text.lines().next()?.split_whitespace().filter_map(|word| word.parse().ok()).take(8).collect();
    let (total, idle) = (ticks.iter().sum::<u64>(), ticks.get(3..5)?.iter().sum::<u64>());
    Some([total - idle, total])
}

/// The first call covers the whole run so far, and knows only this process's share of the machine.
fn record_load(commit: impl Fn(&[Field])) -> Option<()> {
    static LAST: Mutex<Option<(Reading, [u64; 2])>> = Mutex::new(None);
    let (time, ticks @ [busy, total]) = (process::cpu_time().ok()?, machine_ticks()?);
    let reading = Reading { at: Instant::now(), times: [time.user, time.system] };
    let start = Reading { at: bromo_engine::Vm::get().started, times: Default::default() };
    let (earlier, [earlier_busy, earlier_total]) = LAST.lock().replace((reading, ticks)).unwrap_or((start, ticks));
    let [user, system] = reading.loads_since(earlier);
    let machine = busy.saturating_sub(earlier_busy) as f64 / total.saturating_sub(earlier_total).max(1) as f64;
    commit(fields! { jvmUser: user, jvmSystem: system, machineTotal: machine.max(user + system).min(1.0) });
    Some(())
}

/// For those that have run since the last call.
pub(super) fn record_thread_loads(event: Event, threads: impl Iterator<Item = KernelId>) {
    static LAST: Mutex<BTreeMap<KernelId, Reading>> = Mutex::new(BTreeMap::new());
    let read = |id| {
        let (total, user) = (thread::cpu_time(id).ok()?, thread::user_time(id).ok()?);
        Some((id, Reading { at: Instant::now(), times: [user, total.saturating_sub(user)] }))
    };
    let readings: BTreeMap<_, _> = threads.filter(|&id| id != 0).filter_map(read).collect();
    for (id, earlier) in std::mem::replace(&mut *LAST.lock(), readings.clone()) {
        let loads = readings.get(&id).map(|reading| reading.loads_since(earlier));
        if let Some([user, system]) = loads.filter(|&loads| loads != [0.0; 2]) {
            event.commit_for(id, fields! { user: user, system: system });
        }
    }
}

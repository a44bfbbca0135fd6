//! The bracketed fields before a message.

use std::ffi::CStr;
use std::fmt;
use std::time::{Duration, SystemTime};

use bromo_os::{clock, thread};

use super::selection::LEVELS;
use crate::text::suggestion;

/// What a decorator can tell about one message.
pub(super) struct Event<'a> {
    pub message: &'a log::Metadata<'a>,
    pub uptime: Duration,
}

struct Decorator {
    name: &'static str,
    abbreviation: &'static str,
    text: fn(&Event) -> String,
}

/// In the order in which they are printed, whatever the order in the option.
const DECORATORS: [Decorator; 12] = [
    Decorator { name: "time", abbreviation: "t", text: |_| Timestamp::now(Zone::Local).iso_8601() },
    Decorator { name: "utctime", abbreviation: "utc", text: |_| Timestamp::now(Zone::Utc).iso_8601() },
    Decorator { name: "uptime", abbreviation: "u", text: |event| format!("{:.3}s", event.uptime.as_secs_f64()) },
    Decorator { name: "timemillis", abbreviation: "tm", text: |_| format!("{}ms", since_epoch().as_millis()) },
    Decorator { name: "uptimemillis", abbreviation: "um", text: |event| format!("{}ms", event.uptime.as_millis()) },
    Decorator { name: "timenanos", abbreviation: "tn", text: |_| format!("{}ns", clock::monotonic_nanos()) },
    Decorator { name: "uptimenanos", abbreviation: "un", text: |event| format!("{}ns", event.uptime.as_nanos()) },
    Decorator { name: "hostname", abbreviation: "hn", text: |_| host_name() },
    Decorator { name: "pid", abbreviation: "p", text: |_| std::process::id().to_string() },
    Decorator { name: "tid", abbreviation: "ti", text: |_| thread::current_id().to_string() },
    Decorator { name: "level", abbreviation: "l", text: |event| LEVELS[event.message.level() as usize].to_owned() },
    Decorator { name: "tags", abbreviation: "tg", text: |event| event.message.target().replace('+', ",") },
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    DECORATORS.iter().map(|decorator| decorator.name)
}

/// Which of the decorators are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Decorators([bool; DECORATORS.len()]);

impl Default for Decorators {
    fn default() -> Self {
        Self(DECORATORS.map(|decorator| matches!(decorator.name, "uptime" | "level" | "tags")))
    }
}

impl Decorators {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut chosen = [false; DECORATORS.len()];
        for name in text.to_ascii_lowercase().split(',').filter(|&name| name != "none") {
            let index = DECORATORS.iter().position(|known| name == known.name || name == known.abbreviation);
            chosen[index.ok_or_else(|| format!("Invalid decorator '{name}'{}", suggestion(name, names())))?] = true;
        }
        Ok(Self(chosen))
    }

    /// What goes before each line of the message.
    pub fn prefix(self, event: &Event) -> String {
        let chosen = DECORATORS.iter().zip(self.0).filter(|&(_, on)| on);
        let fields: String = chosen.map(|(decorator, _)| format!("[{}]", (decorator.text)(event))).collect();
        if fields.is_empty() { fields } else { fields + " " }
    }
}

impl fmt::Display for Decorators {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chosen: Vec<_> = names().zip(self.0).filter_map(|(name, is_on)| is_on.then_some(name)).collect();
        if chosen.is_empty() { f.write_str("none") } else { f.write_str(&chosen.join(",")) }
    }
}

pub(super) fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the call is told the size of the buffer, less one byte that stays zero.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub(super) enum Zone {
    Local,
    Utc,
}

pub(super) struct Timestamp {
    calendar: libc::tm,
    millis: u32,
}

impl Timestamp {
    pub fn now(zone: Zone) -> Self {
        let now = since_epoch();
        let seconds = now.as_secs() as libc::time_t;
        let convert = match zone {
            Zone::Local => libc::localtime_r,
            Zone::Utc => libc::gmtime_r,
        };
        // SAFETY: `tm` is integers and a pointer, for which zeros are valid, and both arguments outlive the call.
        let calendar = unsafe {
            let mut calendar = std::mem::zeroed();
            convert(&seconds, &mut calendar);
            calendar
        };
        Self { calendar, millis: now.subsec_millis() }
    }

    fn iso_8601(&self) -> String {
        let offset = self.calendar.tm_gmtoff / 60;
        let sign = if offset < 0 { '-' } else { '+' };
        let (hours, minutes) = (offset.abs() / 60, offset.abs() % 60);
        format!("{}.{:03}{sign}{hours:02}{minutes:02}", self.to_the_second('T', ':'), self.millis)
    }

    pub fn for_file_name(&self) -> String {
        self.to_the_second('_', '-')
    }

    fn to_the_second(&self, gap: char, colon: char) -> String {
        let libc::tm { tm_year, tm_mon, tm_mday: day, tm_hour: hour, tm_min: minute, tm_sec: second, .. } =
            self.calendar;
        format!("{}-{:02}-{day:02}{gap}{hour:02}{colon}{minute:02}{colon}{second:02}", tm_year + 1900, tm_mon + 1)
    }
}

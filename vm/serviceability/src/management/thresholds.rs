//! Thresholds on the usage of pools, and the library's sensors that report them.

use bromo_engine::errors::Error;
use bromo_engine::objects::Global;
use bromo_engine::{Handle, JavaResult, Thread};
use bromo_jdk::management::beans;
use bromo_layout::{Bytes, Strength};
use bromo_runtime::SpaceUsage;
use parking_lot::Mutex;

use super::notifications;
use super::pools::Pool;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gauge {
    /// Reports when the usage rises to the threshold.
    Usage,
    /// Reports each collection that leaves the usage there.
    Collection,
}

impl Gauge {
    /// Also tells whether the number stands for the upper threshold. The library keeps the lower one equal to it.
    fn numbered(thread: &mut Thread, number: i32) -> JavaResult<(Self, bool)> {
        match number {
            901 | 902 => Ok((Self::Usage, number == 901)),
            903 | 904 => Ok((Self::Collection, number == 903)),
            _ => Err(thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("no kind of threshold has number {number}"))),
        }
    }
}

struct Watch {
    /// Zero is off.
    threshold: Bytes,
    sensor: Option<Global>,
    is_exceeded: bool,
}

/// For each gauge and pool.
static WATCHES: Mutex<[[Watch; Pool::COUNT]; 2]> =
    Mutex::new([const { [const { Watch { threshold: Bytes::ZERO, sensor: None, is_exceeded: false } }; _] }; _]);

fn with_watch<R>(gauge: Gauge, pool: Pool, work: impl FnOnce(&mut Watch) -> R) -> R {
    work(&mut WATCHES.lock()[gauge as usize][pool as usize])
}

/// Whether usage has to be looked at between pauses.
pub(super) fn watches_usage() -> bool {
    WATCHES.lock()[Gauge::Usage as usize].iter().any(|watch| watch.threshold > Bytes::ZERO || watch.is_exceeded)
}

/// Triggers or clears the sensor, if this reading calls for that.
pub(super) fn check(thread: &mut Thread, gauge: Gauge, pool: Pool, usage: SpaceUsage) -> JavaResult<()> {
    let (sensor, was_exceeded, is_exceeded) = with_watch(gauge, pool, |watch| {
        let is_exceeded = watch.threshold > Bytes::ZERO && usage.used >= watch.threshold;
        let sensor = watch.sensor.as_ref().and_then(|sensor| sensor.get(thread));
        (sensor, std::mem::replace(&mut watch.is_exceeded, is_exceeded), is_exceeded)
    });
    let Some(sensor) = sensor else { return Ok(()) };
    if is_exceeded && (!was_exceeded || gauge == Gauge::Collection) {
        let usage = pool.new_usage(thread, usage)?;
        beans::trigger_sensor(thread, sensor, usage)?;
    } else if was_exceeded && !is_exceeded {
        beans::clear_sensor(thread, sensor)?;
    }
    Ok(())
}

entries! {
    /// The library gives each pool its sensors once.
    fn SetPoolSensor(thread, pool: Handle<'s>, kind: i32, sensor: Handle<'s>) -> () {
        let (pool, (gauge, _)) = (Pool::of(thread, pool)?, Gauge::numbered(thread, kind)?);
        let sensor = Global::new(thread, Some(sensor), Strength::Strong)?;
        with_watch(gauge, pool, |watch| watch.sensor = Some(sensor));
        Ok(())
    }

    /// Returns the earlier threshold.
    fn SetPoolThreshold(thread, pool: Handle<'s>, kind: i32, threshold: i64) -> i64 {
        let (pool, (gauge, is_upper)) = (Pool::of(thread, pool)?, Gauge::numbered(thread, kind)?);
        let Ok(threshold) = usize::try_from(threshold) else {
            return Err(thread.throw(Error::ILLEGAL_ARGUMENT, format_args!("Invalid threshold: {threshold}")));
        };
        let earlier = with_watch(gauge, pool, |watch| {
            if is_upper { std::mem::replace(&mut watch.threshold, Bytes(threshold)) } else { watch.threshold }
        });
        notifications::wake(thread).map(|()| earlier.0 as i64)
    }
}

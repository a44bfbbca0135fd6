//! What the collector measures for its director.

use std::time::{Duration, Instant};

use bromo_layout::Bytes;
use bromo_os::thread;
use bromo_runtime::Share;

use crate::average::Average;
use crate::young::{CARD_WORK, Outcome};

/// Less work than this says little about speed, and fewer survivors little about survival.
const MEASURABLE: Bytes = Bytes::kib(256);
/// What a byte of work is taken to cost until it is measured, in seconds.
const FIRST_COST: f64 = 2e-9;
/// A workload is judged by about so much of its latest allocation, or by its last few collections if those are more.
const MEMORY: Bytes = Bytes::mib(256);

/// The time between two collections, and what threads took in it.
#[derive(Clone, Copy)]
pub struct Epoch {
    pub length: Duration,
    /// How much of the planned eden was used.
    pub fill: Share,
    pub eden: Bytes,
    pub humongous: Bytes,
    /// What the collection before it left young.
    pub survivors: Bytes,
}

/// Times a pause on the thread that leads it.
pub struct Stopwatch {
    start: Instant,
    cpu_time: Option<Duration>,
}

/// How long a pause took, and for what share of that its leader had a processor.
#[derive(Clone, Copy)]
pub struct PauseTime {
    elapsed: Duration,
    running: Share,
}

fn own_cpu_time() -> Option<Duration> {
    thread::cpu_time(thread::current_id()).ok()
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { start: Instant::now(), cpu_time: own_cpu_time() }
    }

    pub fn read(&self) -> PauseTime {
        let (elapsed, used) = (self.start.elapsed(), own_cpu_time().zip(self.cpu_time).map(|(now, then)| now - then));
        PauseTime { elapsed, running: Share::new(used.map_or(1.0, |used| used.div_duration_f64(elapsed).min(1.0))) }
    }
}

/// Sums of bytes, in which older collections count for less.
#[derive(Default)]
pub struct Flows {
    pub allocated: f64,
    pub humongous: f64,
    pub promoted: f64,
    pub promoted_explicitly: f64,
}

pub struct Statistics {
    pub young_pauses: usize,
    pub overhead: f64,
    pub mean_overhead: Average,
    pub survival: Average,
    pub resurvival: Average,
    pub dirtying: Average,
    pub stale_cards: Average,
    /// Since the last young pause.
    pub refined_cards: usize,
    /// Seconds for a byte of work.
    pub cost: Average,
    pub fixed: Average,
    pub young_time: Average,
    pub young_freed: Average,
    pub flows: Flows,

    pub growth: Average,
    pub live: Bytes,
    pub unexamined: Bytes,
    /// What entered the old generation between the starts of the last two markings.
    entered: Bytes,
    pub old_mortality: Average,
    pub cycles: usize,
    pub cycle_time: Average,
    pub cycle_freed: Average,
    pub last_cycle: Instant,
}

fn float(size: Bytes) -> f64 {
    size.0 as f64
}

impl Statistics {
    pub fn new() -> Self {
        let (usual, quick) = (Average::default(), Average::new(0.6, 0.0));
        Self {
            young_pauses: 0,
            overhead: 0.0,
            mean_overhead: usual,
            survival: Average::new(0.4, 0.1),
            resurvival: quick,
            dirtying: usual,
            stale_cards: usual,
            refined_cards: 0,
            cost: Average::new(0.2, FIRST_COST),
            fixed: usual,
            young_time: usual,
            young_freed: usual,
            flows: Flows::default(),
            growth: Average::new(0.1, 0.0),
            live: Bytes::ZERO,
            unexamined: Bytes::ZERO,
            entered: Bytes::ZERO,
            old_mortality: quick,
            cycles: 0,
            cycle_time: quick,
            cycle_freed: quick,
            last_cycle: Instant::now(),
        }
    }

    /// The time that went to other processes does not count. A smaller eden would not win it back.
    pub fn note_young(&mut self, epoch: Epoch, outcome: &Outcome, time: PauseTime) {
        let (volumes, period) = (&outcome.volumes, (epoch.length + time.elapsed).as_secs_f64());
        let [pause, work_time] = [time.elapsed, outcome.work_time].map(|part| part.mul_f64(time.running.get()));
        self.young_pauses += 1;
        // A pause that came early is no reason for a larger eden.
        self.overhead = epoch.fill.get() * pause.as_secs_f64() / period;
        self.mean_overhead.add(self.overhead);
        self.young_time.add(pause.as_secs_f64());
        self.fixed.add(pause.saturating_sub(work_time).as_secs_f64());
        if volumes.work() >= MEASURABLE {
            // Page faults make outliers.
            let cost = work_time.as_secs_f64() / float(volumes.work());
            self.cost.add(cost.min(2.0 * self.cost.mean()));
        }

        let evacuated = float(epoch.eden) - float(volumes.in_place);
        self.survival.add((float(volumes.from_eden) / evacuated).clamp(0.0, 1.0));
        if epoch.survivors >= MEASURABLE {
            self.resurvival.add(float(volumes.from_survivors) / float(epoch.survivors));
        }
        let dirtied = volumes.cards.saturating_sub(outcome.merged_cards);
        self.dirtying.add((dirtied * CARD_WORK.0) as f64 / float(epoch.eden + epoch.humongous));
        let stale = dirtied.saturating_sub(volumes.useful_cards) + std::mem::take(&mut self.refined_cards);
        self.stale_cards.add((stale * CARD_WORK.0) as f64);

        let kept = float(volumes.promoted() + volumes.to_survivors);
        self.young_freed.add(float(epoch.eden + epoch.survivors + outcome.humongous_freed) - kept);
        let entered = volumes.promoted() + epoch.humongous;
        self.growth.add((float(entered) - float(outcome.humongous_freed)).max(0.0) / period);
        self.unexamined = Bytes((self.unexamined + entered).0.saturating_sub(outcome.humongous_freed.0));
        self.note_flows(epoch);
        self.flows.promoted += float(volumes.promoted());
    }

    /// A full collection is also a marking.
    pub fn note_full(&mut self, epoch: Epoch, promoted: Bytes, live: Bytes, is_explicit: bool) {
        self.note_flows(epoch);
        let flow = if is_explicit { &mut self.flows.promoted_explicitly } else { &mut self.flows.promoted };
        *flow += float(promoted);
        self.unexamined += promoted + epoch.humongous;
        self.note_marking_start();
        self.note_marking_end(live);
    }

    fn note_flows(&mut self, epoch: Epoch) {
        let allocated = float(epoch.eden + epoch.humongous);
        let fading = (1.0 - allocated / float(MEMORY)).max(0.8);
        let flows = &mut self.flows;
        flows.allocated = flows.allocated * fading + allocated;
        flows.humongous = flows.humongous * fading + float(epoch.humongous);
        flows.promoted *= fading;
        flows.promoted_explicitly *= fading;
    }

    pub fn note_marking_start(&mut self) {
        self.entered = std::mem::take(&mut self.unexamined);
        self.last_cycle = Instant::now();
    }

    pub fn note_marking_end(&mut self, live: Bytes) {
        let died = float(self.live + self.entered) - float(live);
        self.old_mortality.add((died / float(self.entered)).clamp(0.0, 1.0));
        self.live = live;
    }

    /// `work` is the time of all workers together.
    pub fn note_cycle(&mut self, work: Duration, examined: Bytes) {
        self.cycles += 1;
        self.cycle_time.add(work.as_secs_f64());
        self.cycle_freed.add(float(examined) - float(self.live));
    }
}

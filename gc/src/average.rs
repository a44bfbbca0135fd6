//! Averages in which old samples fade.

/// An exponentially weighted mean and variance. The first samples count equally, so the start leaves no bias.
#[derive(Clone, Copy, Debug)]
pub struct Average {
    weight: f64,
    samples: u32,
    mean: f64,
    variance: f64,
}

impl Average {
    /// The newest sample counts for `weight`. Until there is one, the mean is `guess`.
    pub const fn new(weight: f64, guess: f64) -> Self {
        Self { weight, samples: 0, mean: guess, variance: 0.0 }
    }

    /// Ignores what is not finite, which would never fade. So a quotient needs no test of its divisor.
    pub fn add(&mut self, sample: f64) {
        if !sample.is_finite() {
            return;
        }
        self.samples = self.samples.saturating_add(1);
        let (weight, error) = (self.weight.max(1.0 / f64::from(self.samples)), sample - self.mean);
        self.mean += weight * error;
        self.variance = (1.0 - weight) * (self.variance + weight * error * error);
    }

    pub fn mean(&self) -> f64 {
        self.mean
    }

    pub fn deviation(&self) -> f64 {
        self.variance.sqrt()
    }

    /// A prediction that the next sample will seldom pass.
    pub fn high(&self) -> f64 {
        self.mean + self.deviation()
    }
}

impl Default for Average {
    fn default() -> Self {
        Self::new(0.3, 0.0)
    }
}

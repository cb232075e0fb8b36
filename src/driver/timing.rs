//! Where a build's time went.

use std::fmt;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The steps of a build, with when each began and how long it took.
#[derive(Debug)]
pub struct Timings {
    began: Instant,
    steps: Mutex<Vec<(Duration, Duration, String)>>,
}

impl Default for Timings {
    fn default() -> Self {
        Self { began: Instant::now(), steps: Mutex::default() }
    }
}

impl Timings {
    pub(super) fn measure<T>(&self, step: fmt::Arguments<'_>, work: impl FnOnce() -> T) -> T {
        let start = self.began.elapsed();
        let result = work();
        if let Ok(mut steps) = self.steps.lock() {
            steps.push((start, self.began.elapsed() - start, step.to_string()));
        }
        result
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut steps = self.steps.lock().map_err(|_| fmt::Error)?.clone();
        steps.sort();
        steps.push((Duration::ZERO, self.began.elapsed(), "total".to_owned()));
        writeln!(out, "start ms  took ms  step")?;
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        for (start, length, step) in steps {
            writeln!(out, "{:8.1} {:8.1}  {step}", milliseconds(start), milliseconds(length))?;
        }
        Ok(())
    }
}

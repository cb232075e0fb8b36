//! Running a program under a time limit.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use wait_timeout::ChildExt;

/// How a program ended, and what it printed.
#[derive(Debug)]
pub struct Outcome {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    pub out: String,
    pub err: String,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub fn ending(&self) -> String {
        self.status.map_or("out of time".to_owned(), |status| status.to_string())
    }
}

/// Output goes to files, so that a program never waits on a full pipe.
pub fn run(command: &mut Command, limit: Duration) -> std::io::Result<Outcome> {
    let (out, err) = (tempfile::tempfile()?, tempfile::tempfile()?);
    // In a group of its own, so that a time-out also ends what it has started.
    command.process_group(0);
    let mut child = command.stdin(Stdio::null()).stdout(out.try_clone()?).stderr(err.try_clone()?).spawn()?;
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        kill_process_group(Pid::from_child(&child), Signal::KILL)?;
        child.wait()?;
    }
    let text = |mut file: std::fs::File| -> std::io::Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(1 << 24).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    Ok(Outcome { status, out: text(out)?, err: text(err)? })
}

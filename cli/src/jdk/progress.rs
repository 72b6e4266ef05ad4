//! A status line on stderr for work that turns out to take a while.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const REDRAW: Duration = Duration::from_secs(1);
/// A log gets a new line for each change, so it is told less often.
const LOG_INTERVAL: Duration = Duration::from_secs(15);

/// Shows `status` whenever it changes during `work`. Quick work shows nothing.
pub fn show_during<T>(status: impl Fn() -> Option<String> + Send, work: impl FnOnce() -> T) -> T {
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let terminal = io::stderr().is_terminal();
            let mut shown = None;
            let mut wait = REDRAW;
            loop {
                let finished = done.recv_timeout(wait) != Err(RecvTimeoutError::Timeout);
                if finished && shown.is_none() {
                    return;
                }
                if let Some(line) = status().filter(|line| Some(line) != shown.as_ref()) {
                    if terminal {
                        eprint!("\r{line}\x1b[K");
                    } else {
                        eprintln!("{line}");
                        wait = LOG_INTERVAL;
                    }
                    shown = Some(line);
                }
                if finished {
                    if terminal {
                        eprintln!();
                    }
                    return;
                }
            }
        });
        let _working = working;
        work()
    })
}

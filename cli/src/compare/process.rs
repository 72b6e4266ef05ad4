//! Runs a process under a time limit, and asks the kernel what it used.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use serde::{Deserialize, Serialize};

use super::load::Ticks;

#[derive(Debug, Serialize, Deserialize)]
pub struct Usage {
    pub wall_ms: f64,
    pub cpu_ms: f64,
    pub max_resident_kib: u64,
    /// The share of our CPUs' time that went to anything else meanwhile; `None` if it is unknown.
    pub other_load: Option<f64>,
}

pub struct Finished {
    /// `None` if the process was killed at the time limit.
    pub status: Option<ExitStatus>,
    pub usage: Usage,
}

pub fn run(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    // A JVM that outlived us would disturb the runs of whoever resumes the comparison.
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)));
    }
    let ticks = Ticks::now();
    let start = Instant::now();
    let mut child = command.spawn()?;
    let pid = child.id();

    // The child is reaped only after the decision to kill it, so its id cannot have been reused.
    let (exited, exit) = mpsc::channel();
    thread::spawn(move || exited.send(await_exit(pid)));
    let in_time = exit.recv_timeout(limit).ok().transpose()?.is_some();
    let wall = start.elapsed();
    if !in_time {
        child.kill()?;
    }

    let (status, used) = reap(pid)?;
    let millis = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    let cpu_ms = (millis(used.ru_utime) + millis(used.ru_stime)).round();
    let usage = Usage {
        wall_ms: wall.as_micros() as f64 / 1e3,
        cpu_ms,
        max_resident_kib: used.ru_maxrss as u64,
        other_load: ticks.and_then(|ticks| Ticks::now()?.other_load_since(&ticks, cpu_ms)),
    };
    Ok(Finished {
        status: in_time.then_some(status),
        usage,
    })
}

fn await_exit(pid: u32) -> io::Result<()> {
    let mut info = mem::MaybeUninit::uninit();
    // SAFETY: `info` is valid for the kernel to write to, and is never read.
    check(unsafe {
        libc::waitid(
            libc::P_PID,
            pid,
            info.as_mut_ptr(),
            libc::WEXITED | libc::WNOWAIT,
        )
    })
}

fn reap(pid: u32) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` holds only integers, for which zero is valid.
    let mut used: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live locals of the types that wait4 writes.
    check(unsafe { libc::wait4(pid as libc::pid_t, &mut status, 0, &mut used) })?;
    Ok((ExitStatus::from_raw(status), used))
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

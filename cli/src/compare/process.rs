//! Runs a process under a time limit, follows its output, and asks the kernel what it used.

use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{mem, thread};

use serde::{Deserialize, Serialize};

use super::binding::Binding;
use super::kernel::check;
use super::load::Ticks;

/// No pipe holds more, so one read empties it.
const PIPE_BYTES: usize = 1 << 20;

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

/// `on_output` gets each piece of standard output and error as it arrives, and the process's id.
pub fn run(
    mut command: Command,
    binding: &Binding,
    limit: Duration,
    mut on_output: impl FnMut(&[u8], u32) -> io::Result<()>,
) -> io::Result<Finished> {
    // A JVM that outlived us would disturb the runs of whoever resumes the comparison.
    // SAFETY: the closure makes one system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| check(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)));
    }
    binding.apply(&mut command);
    // The end of the output cannot tell of the exit, since the process's own children may hold it open.
    let (mut output, writer) = io::pipe()?;
    let (exit, exit_writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    let cpus = binding.usable_cpus().unwrap_or_default();
    let ticks = Ticks::now(&cpus);
    let start = Instant::now();
    let mut child = command.spawn()?;
    let pid = child.id();

    // The child is reaped last, so until then its id is its own and its CPU clock can be read.
    let waiter = thread::spawn(move || {
        let _closed_at_exit = exit_writer;
        await_exit(pid).map(|()| start.elapsed())
    });
    let mut buffer = vec![0; PIPE_BYTES];
    let mut pass_on = |patience| -> io::Result<bool> {
        let [has_output, has_exited] = await_readable([&output, &exit], patience)?;
        if has_output {
            let length = output.read(&mut buffer)?;
            on_output(&buffer[..length], pid)?;
        }
        Ok(has_exited)
    };
    let in_time = loop {
        let left = limit.saturating_sub(start.elapsed());
        match pass_on(left) {
            Ok(false) if !left.is_zero() => {}
            ended => break ended,
        }
    };
    if !matches!(in_time, Ok(true)) {
        child.kill()?;
    }
    let wall = waiter.join().expect("waiting does not panic")?;
    let last_output = pass_on(Duration::ZERO);
    let (status, used) = reap(pid)?;
    let in_time = last_output.and(in_time)?;

    let millis = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    let cpu_ms = (millis(used.ru_utime) + millis(used.ru_stime)).round();
    let usage = Usage {
        wall_ms: wall.as_micros() as f64 / 1e3,
        cpu_ms,
        max_resident_kib: used.ru_maxrss as u64,
        other_load: ticks.and_then(|ticks| Ticks::now(&cpus)?.other_load_since(&ticks, cpu_ms)),
    };
    Ok(Finished {
        status: in_time.then_some(status),
        usage,
    })
}

/// The CPU time so far of all the threads of a child that is not yet reaped.
pub fn cpu_ms(pid: u32) -> Option<f64> {
    let mut clock = 0;
    // SAFETY: `timespec` holds only integers, for which zero is valid.
    let mut time: libc::timespec = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live locals of the types that these calls write.
    let is_read = unsafe {
        libc::clock_getcpuclockid(pid as libc::pid_t, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    is_read.then(|| time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6)
}

/// Which of the pipes hold bytes or are closed. It may return early with none.
fn await_readable(pipes: [&PipeReader; 2], patience: Duration) -> io::Result<[bool; 2]> {
    let mut entries = pipes.map(|pipe| libc::pollfd {
        fd: pipe.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    });
    let millis = patience.as_micros().div_ceil(1000);
    let millis = millis.try_into().unwrap_or(libc::c_int::MAX);
    // SAFETY: the pointer and the length are those of a live array.
    match check(unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, millis) }) {
        Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error),
        _ => Ok(entries.map(|entry| entry.revents != 0)),
    }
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

//! `numagc study`: the papers' experiments on this machine, within a budget of time.
//!
//! [`experiments`] lists them, and [`papers`] what the papers found. [`plan`] orders and sizes them
//! for the [`host`], [`session`] runs them as ordinary comparisons, and [`report`] sets the two side
//! by side. The [`folder`] is the whole state, so a study resumes wherever it was stopped.

mod busy;
mod claims;
mod costs;
mod experiments;
mod folder;
mod forecast;
pub(super) mod host;
mod papers;
mod part;
mod plan;
mod report;
mod schedule;
mod sections;
mod selection;
mod session;
mod sizing;
mod spoilers;
mod time_limits;

use std::io::{self, Write};
use std::path::PathBuf;
use std::slice;
use std::time::{Duration, Instant};

use anyhow::{ensure, Context, Result};
use mmtk::numa::TopologyChoice;

use super::checksum;
use super::machine::Machine;
use super::testbed::{self, Testbed};
use folder::{Folder, Saved, Setting};
use host::Host;
use plan::Plan;
use report::Report;
use session::Session;

const LONGEST_BUDGET: Duration = Duration::from_secs(365 * 24 * 3600);
/// The runs stop this share of the budget early, up to a limit, since a JVM with a large heap takes
/// seconds to die.
const RESERVE: (u32, Duration) = (40, Duration::from_secs(30));

const TIMEOUT_HELP: &str =
    "Time limit of one run, such as 90s or 1h [default: 10 times its estimate and at least 1m; \
    5m, or 30m for DaCapo, until the workload has finished a run]";

#[derive(clap::Args)]
#[command(mut_arg("timeout", |timeout| timeout.help(TIMEOUT_HELP)))]
pub struct Args {
    /// How long this command may run, such as 1h or 20m; the workloads are sized to it
    #[arg(long, value_parser = parse_budget, default_value = "1h", value_name = "TIME")]
    budget: Duration,
    /// The folder for the results and the report; a study that is there already is resumed
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    /// Print the plan and its estimate, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// The most rounds of any experiment, if the budget holds them
    #[arg(long, value_parser = testbed::parse_count, default_value = "5", value_name = "N")]
    repetitions: usize,
    /// system, l3, or virtual:N to rehearse on any machine
    #[arg(long, value_parser = host::parse_topology, default_value = "system")]
    topology: TopologyChoice,
    #[command(flatten)]
    selection: selection::Args,
    #[command(flatten)]
    testbed: testbed::Args,
}

fn parse_budget(text: &str) -> Result<Duration> {
    let budget = humantime::parse_duration(&text.trim().to_ascii_lowercase())
        .context("expected a time with its unit, such as 1h or 20m")?;
    ensure!(
        !budget.is_zero() && budget <= LONGEST_BUDGET,
        "expected a time above zero, and of at most a year"
    );
    Ok(budget)
}

pub fn run(args: Args) -> Result<()> {
    let host = Host::this(args.topology)?;
    let machine = Machine::this()?;
    let mut selection = args.selection.check(&host)?;
    let saved = args.output.as_ref().map(|path| Saved::read(path, &host));
    let saved = saved
        .transpose()?
        .flatten()
        .filter(|saved| !saved.entries.is_empty());

    let mut out = io::stdout();
    let mut notes = report::circumstances(&host, &machine);
    notes.append(&mut selection.notes);
    writeln!(out, "{}", notes.join("\n"))?;
    let spoilers = spoilers::of(&host, &machine);
    for spoiler in &spoilers {
        eprintln!("warning: {spoiler}");
    }
    let usual_run = plan::usual_run(args.budget, args.selection.dacapo.is_some());
    let time = args.budget - (args.budget / RESERVE.0).min(RESERVE.1);

    // Before anything is built or run, so that a resume is refused at once.
    let setting_on = |testbed: &Testbed| -> Result<Setting> {
        let of_jvm = spoilers::of_jvm(&host, testbed)?;
        for spoiler in &of_jvm {
            eprintln!("warning: {spoiler}");
        }
        let jar = args.selection.dacapo.as_ref();
        let setting = Setting {
            machine: machine.clone(),
            topology: host::spell(host.topology),
            nodes: host.nodes.clone(),
            jdk: testbed.jdk.clone(),
            spoilers: [spoilers.clone(), of_jvm].concat(),
            dacapo: jar
                .map(|jar| checksum::of_files(slice::from_ref(jar)))
                .transpose()?,
        };
        if let Some((saved, path)) = saved.as_ref().zip(args.output.as_ref()) {
            saved.ensure_resumes(path, &setting)?;
        }
        Ok(setting)
    };
    let (rounds, timeout) = (args.repetitions, args.testbed.timeout);

    let Some(path) = args.output.as_ref().filter(|_| !args.dry_run) else {
        let builds = args.selection.fetch || args.selection.dacapo.is_some();
        if builds || saved.is_some() {
            let testbed = Testbed::open(&args.testbed, None)?;
            if saved.is_some() {
                setting_on(&testbed)?;
            }
            if builds {
                selection.build(&testbed.jdk)?;
            }
        }
        let (usual_run, mut entries) = saved.map_or((usual_run, Vec::new()), |saved| {
            (saved.usual_run, saved.entries)
        });
        let plan = Plan::new(&host, &selection.experiments(), usual_run, rounds, timeout);
        plan.forget_timeouts(&mut entries);
        return Ok(schedule::write(&mut out, &plan, &entries, time)?);
    };

    // Building the JDK and fetching libraries take minutes, once, and are outside the budget.
    let testbed = Testbed::open(&args.testbed, None)?;
    let mut start = Instant::now();
    let setting = setting_on(&testbed)?;
    selection.build(&testbed.jdk)?;
    if args.selection.fetch {
        start = Instant::now();
    }
    let mut folder = Folder::open(path, &host, setting, usual_run)?;
    let plan = Plan::new(
        &host,
        &selection.experiments(),
        folder.usual_run,
        rounds,
        timeout,
    );
    for index in plan.forget_timeouts(&mut folder.entries) {
        folder.store(index)?;
        let name = folder.entries[index].part.name();
        eprintln!("The time limit is now longer, so what timed out in {name} is tried again.");
    }
    let notes = [notes, selection.notes.clone()].concat();
    let report = Report::start(&folder, &host, notes)?;
    eprintln!(
        "The report is {}, and is kept up to date. If interrupted, run the same command again.",
        report::page_in(path).display()
    );

    let mut session = Session::new(&plan, folder, report, testbed, start + time);
    // The plan is worth more once the first workload's speed is known.
    if let Some(first) = plan.steps.first() {
        session.size(first.subject)?;
    }
    schedule::write(
        &mut out,
        &plan,
        &session.folder.entries,
        session.time_left(),
    )?;
    session.run()?;
    report::conclude(&mut out, &session.folder, &plan)
}

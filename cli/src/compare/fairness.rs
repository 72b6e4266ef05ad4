//! What puts collectors on unequal terms.

use std::collections::HashSet;
use std::path::Path;

use super::aspects::{aspect_of, Aspect, ASPECTS, PAGES, POINTERS};
use super::collector::{self, Collector};
use super::jdk::Jdk;
use super::jvm::Terms;
use super::layout::Layout;
use super::left_out::LeftOut;
use super::results::Results;

/// An aspect that the JVM and the kernel are asked about, and how to put the answer into words.
type Asked = (&'static str, fn(&Layout) -> String);
const ASKED: [Asked; 2] = [(PAGES, Layout::pages), (POINTERS, Layout::pointers)];
/// A shorter timed part is within the error of our readings.
const SHORT_PART_MS: f64 = 10.0;

/// Every reason to doubt that the ratios are of the collectors alone, and of all that was asked
/// for. `folder` holds the result file.
pub fn warnings(results: &Results, folder: &Path) -> Vec<String> {
    let mut warnings = unequal_settings(&results.collectors);
    warnings.extend(unequal_jvms(results));
    warnings.extend(added_later(results));
    warnings.extend(doubtful_marks(results));
    warnings.extend(left_out(results, folder));
    warnings
}

/// What can be told from the collectors' own settings, before any JVM starts.
pub fn unequal_settings(collectors: &[Collector]) -> Vec<String> {
    settings_differing(collectors, |name| ![PAGES, POINTERS].contains(&name))
}

/// JDKs, pointers and pages. Where the JVM was not asked or did not answer, settings must tell.
pub fn unequal_jvms(results: &Results) -> Vec<String> {
    let (collectors, cases) = (&results.collectors, &results.cases);
    let labels = collector::labels(collectors);
    let jdks = collectors
        .iter()
        .map(|own| Some(results.jdk.of(own).identity()));
    let jdks = contrast(&labels, jdks);
    let mut warnings = Vec::from_iter(jdks.map(|jdks| format!("Unequal JDKs: {jdks}.")));

    let is_known = |index| results.layouts.iter().any(|known| known.collector == index);
    if !(0..collectors.len()).all(is_known) {
        warnings.extend(settings_differing(collectors, |name| {
            [PAGES, POINTERS].contains(&name)
        }));
        return warnings;
    }
    for (name, describe) in ASKED {
        let unequal = Vec::from_iter((0..cases.len()).filter_map(|case| {
            let layouts = (0..collectors.len()).map(|collector| results.layout(case, collector));
            let texts = layouts.map(|layout| layout.as_ref().map(describe));
            Some((cases[case].heap_mib, contrast(&labels, texts)?))
        }));
        if let Some((heap, text)) = unequal.iter().min() {
            let place = match unequal.len() {
                all if all == cases.len() => String::new(),
                some => format!(
                    " in {some} of {} cases, such as a heap of {heap}",
                    cases.len()
                ),
            };
            warnings.push(format!("Unequal {name}{place}: {text}."));
        }
    }
    warnings
}

/// Asks the JVM and the kernel now, outside any comparison.
pub fn unequal_layouts(jdk: &Jdk, collectors: &[Collector], terms: &Terms) -> Vec<String> {
    let labels = collector::labels(collectors);
    let layouts = Vec::from_iter(collectors.iter().map(|each| Layout::ask(jdk, each, terms)));
    let warning = |(name, describe): Asked| {
        let texts = layouts.iter().map(|layout| layout.as_ref().map(describe));
        Some(format!("Unequal {name}: {}.", contrast(&labels, texts)?))
    };
    ASKED.into_iter().filter_map(warning).collect()
}

/// Such as `G1 has this, and ZGC has that`, of the first two collectors that are known to differ.
fn contrast(labels: &[String], texts: impl Iterator<Item = Option<String>>) -> Option<String> {
    let mut known = labels
        .iter()
        .zip(texts)
        .filter_map(|(label, text)| Some((label, text?)));
    let first = known.next()?;
    let other = known.find(|other| other.1 != first.1)?;
    Some(format!(
        "{} has {}, and {} has {}",
        first.0, first.1, other.0, other.1
    ))
}

fn added_later(results: &Results) -> Option<String> {
    let labels = collector::labels(&results.collectors);
    let late = Vec::from_iter(
        results
            .added_later
            .iter()
            .map(|late| labels[*late].as_str()),
    );
    (!late.is_empty()).then(|| {
        format!(
            "{} did not take turns with the other collectors, so the ratios include any change in the machine meanwhile.",
            late.join(", ")
        )
    })
}

fn doubtful_marks(results: &Results) -> Option<String> {
    let passed = || results.runs.iter().filter(|run| run.execution.finished());
    let mut marked =
        passed().filter_map(|run| Some((run.slot.case, run.execution.timed_part.as_ref()?)));
    let unmarked = passed().filter(|run| run.execution.timed_part.is_none());
    let unmarked = HashSet::<usize>::from_iter(unmarked.map(|run| run.slot.case));
    marked.find_map(|(case, part)| {
        let name = &results.cases[case].workload;
        if unmarked.contains(&case) {
            return Some(format!("{name} marked a timed part in some runs and not in others, so its ratios mean nothing."));
        }
        (part.time_ms < SHORT_PART_MS).then(|| {
            format!("The timed part of {name} took under {SHORT_PART_MS} ms; flush each mark when it is printed, and time more work.")
        })
    })
}

/// A warning for each of the chosen aspects in which the collectors' own settings differ.
fn settings_differing(collectors: &[Collector], is_chosen: fn(&str) -> bool) -> Vec<String> {
    let labels = collector::labels(collectors);
    let warning = |aspect: &Aspect| {
        let own = |collector: &Collector| {
            let options = collector.options.iter();
            let mut settings =
                Vec::from_iter(options.map(|(name, value)| format!("{name}={value}")));
            settings.extend_from_slice(&collector.flags);
            settings.retain(|setting| {
                aspect_of(setting).is_some_and(|found| found.name == aspect.name)
            });
            settings.sort();
            Some(match settings.as_slice() {
                [] => "the default".into(),
                own => own.join(" "),
            })
        };
        let text = contrast(&labels, collectors.iter().map(own))?;
        Some(format!("Unequal {}: {text}.", aspect.name))
    };
    let chosen = ASPECTS.iter().filter(|aspect| is_chosen(aspect.name));
    chosen.filter_map(warning).collect()
}

/// One for each benchmark that has no case, and for each case that is in no mean.
fn left_out(results: &Results, folder: &Path) -> Vec<String> {
    let labels = collector::labels(&results.collectors);
    let failed = (0..results.cases.len()).filter(|case| !results.counts_in_means(*case));
    let failed = failed.filter_map(|case| {
        let run = (0..labels.len()).find_map(|collector| results.failure_of(case, collector))?;
        Some(format!(
            "{} is left out of the mean: {} under {} in {}; see {}",
            results.cases[case].workload,
            run.execution.outcome,
            labels[run.slot.collector],
            results.cases[case].heap_mib,
            folder.join(&run.log).display()
        ))
    });
    let absent = results.left_out.iter().map(LeftOut::to_string);
    absent.chain(failed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(list: &str) -> Vec<String> {
        let collectors = Vec::from_iter(list.split(',').map(|text| text.parse().unwrap()));
        settings_differing(&collectors, |_| true)
    }

    #[test]
    fn a_setting_on_one_side_is_named_once() {
        for (list, aspect) in [
            ("NAPS,G1:-Xmx2g", "heap sizes"),
            ("NAPS:threads=1,G1:threads=2", "GC threads"),
            ("NAPS:transparent_hugepages=true,G1", "page sizes"),
            ("NAPS,NAPS,G1:-XX:-UseCompressedOops", "pointer widths"),
            ("NAPS:verify=TRUE,G1", "checks"),
            ("NAPS:numa_topology=virtual:4,NumaGiC", "topologies"),
            ("NAPS:-Xint,G1", "JVM flags"),
        ] {
            let found = warnings(list);
            assert_eq!(found.len(), 1, "{found:?}");
            assert!(
                found[0].starts_with(&format!("Unequal {aspect}")),
                "{found:?}"
            );
        }
    }

    #[test]
    fn ablations_and_settings_on_every_side_are_fair() {
        for list in [
            "NAPS,NAPS:scheduler=stock:verify=false,G1",
            "NAPS:threads=1:-Xint:-Xss2m,G1:-Xss2m:-Xint:threads=1",
        ] {
            assert_eq!(warnings(list), [""; 0], "{list}");
        }
    }
}

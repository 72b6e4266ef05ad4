//! A collector's colour follows from its label, so that it is the same in every figure of every report.

/// A colour and its opacity.
pub type Paint = (&'static str, f64);

/// Okabe and Ito's colours, which readers with any kind of colour vision tell apart.
pub const OKABE_ITO: [&str; 8] = [
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#f0e442",
];

const RESERVED: [(&[&str], &str); 13] = [
    (&["NAPS"], OKABE_ITO[0]),
    (&["Parallel"], OKABE_ITO[1]),
    (&["NumaGiC"], OKABE_ITO[2]),
    (&["G1"], OKABE_ITO[3]),
    (&["BIBOP"], OKABE_ITO[4]),
    (&["ZGC"], OKABE_ITO[5]),
    (&["Parallel+NUMA", "Parallel:-XX:+UseNUMA"], "#7a5500"),
    (&["G1+NUMA", "G1:-XX:+UseNUMA"], "#f7b596"),
    (&["Serial"], "#999933"),
    (&["Shenandoah"], "#882255"),
    (&["GenImmix"], OKABE_ITO[6]),
    (&["StickyImmix"], "#666666"),
    (&["Immix"], "#b0b0b0"),
];

const SHARED: [&str; 13] = [
    "#332288", "#a6d8f0", "#ddcc77", "#cc3344", "#aa4499", "#661100", "#8da0cb", "#f0e442",
    "#b2df8a", "#ff66b3", "#00c8d2", "#2f4f2f", "#c9b3f0",
];

/// A different one for each label. A label without a reserved colour has the one that its hash
/// picks, or the next if an earlier label in the alphabet took that. Once the colours run out, they
/// come again paler.
pub fn of(labels: &[String]) -> Vec<Paint> {
    let mut order = Vec::from_iter(0..labels.len());
    order.sort_by_key(|index| &labels[*index]);
    let mut paints = vec![("", 0.0); labels.len()];
    for index in order {
        let label = labels[index].as_str();
        let reserved = RESERVED.iter().find(|(names, _)| names.contains(&label));
        let first = usize::from(sha1_smol::Sha1::from(label).digest().bytes()[0]);
        let shared = (0..).map(|turn| {
            let lap = turn / SHARED.len();
            (
                SHARED[(first + turn) % SHARED.len()],
                1.0 / (lap + 1) as f64,
            )
        });
        let reserved = reserved.map(|(_, colour)| (*colour, 1.0));
        let mut wanted = reserved.into_iter().chain(shared);
        let free = wanted.find(|paint| !paints.contains(paint));
        paints[index] = free.expect("the laps have no end");
    }
    paints
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paints(labels: &str) -> Vec<Paint> {
        of(&Vec::from_iter(labels.split(',').map(String::from)))
    }

    #[test]
    fn a_colour_depends_on_neither_the_order_nor_the_other_collectors() {
        let all = paints("G1,NAPS:scheduler=stock,Parallel,NAPS");
        assert_eq!(paints("NAPS,G1"), [all[3], all[0]]);
        assert_eq!(paints("NAPS:scheduler=stock"), [all[1]]);
    }

    #[test]
    fn no_two_collectors_share_a_paint_however_many_there_are() {
        let variants = String::from_iter((0..40).map(|count| format!(",NAPS:threads={count}")));
        let all = paints(&format!("G1+NUMA,G1:-XX:+UseNUMA{variants}"));
        for (index, paint) in all.iter().enumerate() {
            assert!(!all[..index].contains(paint), "{paint:?}");
        }
    }
}

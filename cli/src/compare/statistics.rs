//! Means with confidence intervals, and percentiles.

use std::fmt;

use distrs::StudentsT;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub mean: f64,
    /// The 95% confidence interval, which takes at least two samples.
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    /// The geometric mean of independent samples, with Student's t interval on their logarithms.
    pub fn of(samples: &[f64]) -> Option<Self> {
        let mean = geometric_mean(samples)?;
        let count = samples.len() as f64;
        let interval = (samples.len() > 1).then(|| {
            let squares: f64 = samples
                .iter()
                .map(|sample| (sample / mean).ln().powi(2))
                .sum();
            let standard_error = (squares / (count - 1.0) / count).sqrt();
            let factor = (StudentsT::ppf(0.975, count - 1.0) * standard_error).exp();
            (mean / factor, mean * factor)
        });
        Some(Self { mean, interval })
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.2}", self.mean)?;
        self.interval
            .map_or(Ok(()), |(low, high)| write!(out, " [{low:.2}, {high:.2}]"))
    }
}

/// `None` unless there are values and all are positive and finite.
pub fn geometric_mean(values: &[f64]) -> Option<f64> {
    let mean = values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64;
    mean.is_finite().then(|| mean.exp())
}

/// `None` unless there are values and none is missing.
pub fn arithmetic_mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let values: Vec<f64> = values.collect::<Option<_>>()?;
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The nearest-rank percentile of values in ascending order.
pub fn percentile(sorted: &[f64], percent: usize) -> Option<f64> {
    sorted
        .get((sorted.len() * percent).div_ceil(100).checked_sub(1)?)
        .copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The logarithms 1..=n have mean (n + 1) / 2 and standard error sqrt((n + 1) / 12).
    #[test]
    fn intervals_match_the_tabulated_t_values() {
        for (count, t) in [
            (2, 12.7062),
            (3, 4.3027),
            (5, 2.7764),
            (10, 2.2622),
            (31, 2.0423),
        ] {
            let ratios: Vec<f64> = (1..=count).map(|log| f64::from(log).exp()).collect();
            let mean = f64::from(count + 1) / 2.0;
            let margin = t * (f64::from(count + 1) / 12.0).sqrt();
            let ratio = Estimate::of(&ratios).unwrap();
            let (low, high) = ratio.interval.unwrap();
            assert!((ratio.mean.ln() - mean).abs() < 1e-9, "{count}: {ratio:?}");
            assert!(
                (low.ln() - (mean - margin)).abs() < 1e-3,
                "{count}: {ratio:?}"
            );
            assert!(
                (high.ln() - (mean + margin)).abs() < 1e-3,
                "{count}: {ratio:?}"
            );
        }
    }

    #[test]
    fn one_sample_has_no_interval() {
        assert_eq!(Estimate::of(&[2.0]).unwrap().interval, None);
    }

    #[test]
    fn ratios_to_or_of_zero_have_no_mean() {
        for ratios in [&[][..], &[1.0, 0.0], &[1.0, f64::INFINITY], &[f64::NAN]] {
            assert!(Estimate::of(ratios).is_none(), "{ratios:?}");
        }
    }

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let values: Vec<f64> = (1..=200).map(f64::from).collect();
        assert_eq!(percentile(&values, 99), Some(198.0));
        assert_eq!(percentile(&values[..10], 99), Some(10.0));
        assert_eq!(percentile(&values[..10], 50), Some(5.0));
        assert_eq!(percentile(&[], 99), None);
    }
}

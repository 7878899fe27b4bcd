//! The expected values are from SciPy 1.17 and statsmodels.

use wugbench::statistics::*;

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    let are_close =
        actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-8);
    assert!(are_close, "{actual:?} is not {expected:?}");
}

#[test]
fn one_source_of_error_gives_the_t_test() {
    let differences = [0.03, -0.01, 0.05, 0.02, 0.04, 0.0, 0.06, 0.01];
    let fits = Source { variance: variance(&differences).unwrap() / 8.0, degrees: 7 };
    let estimate = Estimate { mean: 0.025, fits, items: Source::default() };
    assert_close(&[estimate.p(), 0.025 - estimate.margin(ALPHA)], &[0.023424636054, 0.004521753277]);
}

#[test]
fn two_sources_each_keep_their_quantile() {
    // The quantiles for 2 and 100 degrees are 4.302652730 and 1.983971519.
    let margin = f64::hypot(4.302652730 * 0.01, 1.983971519 * 0.02);
    let estimate = Estimate {
        mean: margin,
        fits: Source { variance: 1e-4, degrees: 2 },
        items: Source { variance: 4e-4, degrees: 100 },
    };
    assert_close(&[estimate.margin(ALPHA)], &[margin]);
    assert!((estimate.p() - ALPHA).abs() < 1e-6);
    assert!(Estimate { mean: 1e9, ..estimate }.p() < 1e-11);
}

#[test]
fn items_count_by_their_groups_and_by_the_parts_that_share_them() {
    // Two lemmas, each with two forms that are both right or both wrong: two observations, not four.
    let mut sums = ItemSums::default();
    sums.add(&[1.0, 1.0, 0.0, 0.0], &[0, 0, 1, 1]);
    assert_close(&[sums.within().variance, sums.design_effect().unwrap()], &[0.25, 2.0]);
    // The same answers on the same items again are no news.
    sums.add(&[1.0, 1.0, 0.0, 0.0], &[0, 0, 1, 1]);
    assert_close(&[sums.shared().variance], &[0.25]);

    let mut apart = ItemSums::default();
    apart.add(&[1.0, 0.0], &[0, 1]);
    apart.add(&[1.0, 0.0], &[2, 3]);
    assert_close(&[apart.shared().variance], &[0.0]);
}

#[test]
fn a_paired_bootstrap_tells_close_correlations_apart() {
    // The second model is the first with a little noise: its r is inside the first's interval, yet surely lower.
    let item = |index: usize| {
        let wave = |step: usize| (index * step % 101) as f64 / 101.0;
        ([wave(7) + wave(31), wave(7) + wave(31) + 0.5 * wave(43) - 0.1 * wave(7)], wave(7))
    };
    let items = Vec::from_fn(100, item);
    let pairs =
        |model: usize| items.iter().map(|(models, people)| (models[model], *people)).collect::<Vec<_>>();
    assert!(correlation_interval(&pairs(0), pearson).unwrap()[0] < pearson(&pairs(1)).unwrap());
    let gap = correlation_gap(&items).unwrap();
    assert!(gap.p < ALPHA && gap.interval[0] > 0.0);
    let twins = Vec::from_fn(100, |index| ([item(index).0[0]; 2], item(index).1));
    assert_eq!(correlation_gap(&twins).unwrap().p, 1.0);
}

#[test]
fn wilson_intervals() {
    assert_close(&<[f64; 2]>::from(wilson(0.81, 100.0, ALPHA)), &[0.722211546209, 0.874852484902]);
    assert_close(&<[f64; 2]>::from(wilson(0.0, 20.0, ALPHA)), &[0.0, 0.161125158053]);
}

#[test]
fn mcnemars_exact_test() {
    assert_close(
        &[mcnemar(5, 16), mcnemar(550, 480), mcnemar(7, 7), mcnemar(0, 0)],
        &[0.026603698730, 0.031508461146, 1.0, 1.0],
    );
}

#[test]
fn holms_adjustment() {
    assert_close(&holm(&[0.01, 0.04, 0.03, 0.005, 0.5], 5), &[0.04, 0.09, 0.09, 0.025, 0.5]);
}

#[test]
fn friedmans_test_with_ties() {
    let scores =
        ndarray::array![[0.9, 0.8, 0.7], [0.6, 0.6, 0.5], [0.7, 0.9, 0.4], [0.8, 0.5, 0.6], [0.95, 0.9, 0.9]];
    let test = friedman(scores.view()).unwrap();
    assert_close(&[test.statistic, test.p], &[5.444444444444, 0.065728528617]);
    assert_close(&test.mean_ranks, &[1.3, 2.0, 2.7]);
    assert_eq!(friedman(ndarray::Array2::ones((3, 2)).view()).unwrap().p, 1.0);
}

#[test]
fn variance_components_follow_the_one_way_analysis() {
    let (seeds, splits) =
        variance_components(&[vec![0.8, 0.82, 0.78], vec![0.7, 0.73, 0.7], vec![0.9, 0.88, 0.86]]).unwrap();
    assert_close(&[seeds, splits.unwrap()], &[0.000366666667, 0.007111111111]);
}

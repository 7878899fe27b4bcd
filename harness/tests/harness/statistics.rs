//! The expected values are from SciPy 1.17 and statsmodels.

use wugbench::statistics::*;

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    let are_close =
        actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-8);
    assert!(are_close, "{actual:?} is not {expected:?}");
}

#[test]
fn t_tests() {
    let differences = [0.03, -0.01, 0.05, 0.02, 0.04, 0.0, 0.06, 0.01];
    let test = |correction| {
        t_test(&differences, correction).map(|test| [test.p, test.interval.0, test.interval.1]).unwrap()
    };
    assert_close(&test(0.0), &[0.023424636054, 0.004521753277, 0.045478246723]);
    assert_close(&test(0.3), &[0.161432035954, -0.012760021214, 0.062760021214]);
    assert!(t_test(&[0.1; 10], 0.0).is_none() && t_test(&[0.1], 0.0).is_none());
}

#[test]
fn wilson_intervals() {
    assert_close(&<[f64; 2]>::from(wilson(0.81, 100)), &[0.722211546209, 0.874852484902]);
    assert_close(&<[f64; 2]>::from(wilson(0.0, 20)), &[0.0, 0.161125158053]);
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
fn the_bootstrap_is_within_its_sampling_error() {
    let (low, high) = bootstrap(&[vec![0.0; 30], vec![0.5; 50], vec![1.0; 120]].concat()).unwrap();
    assert!((low - 0.6725).abs() < 0.006 && (high - 0.775).abs() < 0.006, "{low} to {high}");
}

#[test]
fn variance_components_follow_the_one_way_analysis() {
    let (seeds, splits) =
        variance_components(&[vec![0.8, 0.82, 0.78], vec![0.7, 0.73, 0.7], vec![0.9, 0.88, 0.86]]).unwrap();
    assert_close(&[seeds, splits.unwrap()], &[0.000366666667, 0.007111111111]);
}

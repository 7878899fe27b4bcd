//! Description lengths in bits, as in Weka's JRip.

/// Of picking `chosen` among `total`, each with this probability.
fn subset(total: f64, chosen: f64, probability: f64) -> f64 {
    let bits = |count: f64, probability: f64| {
        if count > 0.0 { -count * probability.clamp(1e-12, 1.0).log2() } else { 0.0 }
    };
    bits(chosen, probability) + bits(total - chosen, 1.0 - probability)
}

/// Of a rule with some of the possible conditions. Half counts, since conditions are redundant.
pub(super) fn of_rule(conditions: usize, possible: f64) -> f64 {
    if conditions == 0 {
        return 0.0;
    }
    let count = conditions as f64;
    let of_count = count.log2() + if conditions > 1 { 2.0 * count.log2().log2() } else { 0.0 };
    0.5 * (of_count + subset(possible, count, count / possible))
}

/// Of a rule set's mistakes. `expected` is the share of them that should be false positives.
pub(super) fn of_exceptions(
    expected: f64,
    [covered, uncovered, false_positives, false_negatives]: [f64; 4],
) -> f64 {
    let errors = false_positives + false_negatives;
    let (among_covered, among_uncovered) = if covered > uncovered {
        (expected * errors, false_negatives)
    } else {
        (false_positives, (1.0 - expected) * errors)
    };
    (covered + uncovered + 1.0).log2()
        + subset(covered, false_positives, among_covered / covered)
        + subset(uncovered, false_negatives, among_uncovered / uncovered)
}

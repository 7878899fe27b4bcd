use rand::RngExt;
use serde_json::json;
use wugbench_learners::datasets::{Kind, generator};

use crate::fit;

#[test]
fn the_three_defaults_match_a_worked_example() {
    let verbs = "pe\tped\npik\tpikt\nbek\tbekt\nlik\tlikt\nsim\tsimd\n";
    let answers = |default| {
        fit("spa", json!({ "default": default }), Kind::Inflection, verbs).answers("wip\nwek\nsen\n")
    };
    assert_eq!(answers("majority"), ["pikt", "pekt", "sekt"]);
    assert_eq!(answers("pass-through"), ["wipp", "wekt", "senn"]);
    assert_eq!(answers("adaptive"), ["wipt", "wekt", "sent"]);
    let rules = fit("spa", json!({}), Kind::Inflection, verbs).explanation();
    assert!(
        rules.contains("if in(3) = k then out(4) = t (3)")
            && rules.contains("if in(1) is anything else then out(1) = in(1)"),
        "{rules}"
    );
}

/// `id` has the higher gain, 1 bit against 0.55, but a ratio of 0.33 against 0.58. `noise` lowers
/// the average gain enough for `sky` to be considered.
#[test]
fn gain_ratio_passes_over_an_attribute_with_many_values() {
    let table = "id,sky,noise,play\na,s,p,no\nb,s,q,no\nc,s,p,no\nd,r,q,no\ne,r,p,yes\nf,r,q,yes\ng,r,p,yes\nh,r,q,yes\n";
    let root = |criterion| {
        fit("spa", json!({ "criterion": criterion }), Kind::Table, table)
            .explanation()
            .lines()
            .nth(3)
            .unwrap()
            .to_owned()
    };
    assert_eq!(root("gain"), "  id = a: no (1)");
    assert_eq!(root("gain-ratio"), "  sky = r");
}

#[test]
fn m_tolerates_exceptions() {
    let table = "x,label\na,p\na,p\na,p\nb,q\nb,q\n";
    let answer = |m| fit("spa", json!({ "m": m, "default": "majority" }), Kind::Table, table).answers("b");
    assert_eq!((answer(2), answer(3)), (vec!["q".to_owned()], vec!["p".to_owned()]));
}

#[test]
fn a_threshold_is_the_largest_training_value_below_the_cut() {
    let model =
        fit("spa", json!({}), Kind::Table, "size,label\n1,low\n2,low\n3,low\n10,high\n11,high\n12,high\n");
    assert_eq!(model.answers("3\n3.5\n-100\n100\n"), ["low", "high", "low", "high"]);
}

#[test]
fn a_missing_value_goes_down_every_branch_by_weight() {
    let model = fit("spa", json!({ "m": 1 }), Kind::Table, "sky,play\ns,no\ns,no\ns,no\nr,yes\n?,yes\n");
    // The unknown example adds three quarters of itself to `s`, and one quarter to `r`.
    assert!(
        model.explanation().contains("sky = r: yes (1.3)\n  sky = s: no (3.8)"),
        "{}",
        model.explanation()
    );
    assert_eq!(model.answers("?\nr\n"), ["no", "yes"]);
}

/// Quinlan (1993), chapter 4: leaves of 6, 9 and 1 examples are expected to make 3.27 errors, and one
/// leaf of 16 with an error 2.5, so the subtree goes.
#[test]
fn pruning_matches_quinlans_example() {
    let table = |exceptions| {
        format!(
            "spending,party\n{}{}{}",
            "n,dem\n".repeat(6),
            "y,dem\n".repeat(9),
            "u,rep\n".repeat(exceptions)
        )
    };
    let answer = |exceptions, prune| {
        fit("spa", json!({ "prune": prune }), Kind::Table, &table(exceptions)).answers("u").remove(0)
    };
    assert_eq!([answer(1, false), answer(1, true), answer(4, true)], ["rep", "dem", "rep"]);
}

#[test]
fn features_and_each_filler_of_a_role_can_be_tested() {
    let text = "a dog## X=INDEF,DOG\nthe dog## X=DEF,DOG\na cat## X=INDEF,CAT\nthe cat## X=DEF,CAT\nthe cat ran## X=DEF,CAT;EVENT-SEM=PAST\n";
    assert_eq!(
        fit("spa", json!({}), Kind::Sentences, text).answers("X=INDEF,DOG;EVENT-SEM=PAST\nX=DEF,DOG"),
        ["a dog ran", "the dog"]
    );
}

#[test]
fn an_unpruned_forest_fits_any_consistent_data() {
    for seed in 0..30 {
        let mut random = generator("pairs", &[seed]);
        let mut word = || {
            (0..random.random_range(1..6))
                .map(|_| ['a', 'b', 'c'][random.random_range(0..3)])
                .collect::<String>()
        };
        let pairs: std::collections::BTreeMap<_, _> = (0..60).map(|_| (word(), word())).collect();
        let text: String = pairs.iter().map(|(stem, form)| format!("{stem}\t{form}\n")).collect();
        let model = fit("spa", json!({}), Kind::Inflection, &format!("stem\tform\n{text}"));
        assert!(model.answers(&format!("stem\tform\n{text}")).iter().eq(pairs.values()), "seed {seed}");
    }
}

#[test]
fn threads_do_not_change_a_large_tree() {
    let row = |row: u64| {
        let [a, b, c, noise] = [3, 11, 23, 40].map(|shift| row.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift);
        format!(
            "a{},b{},{},k{}\n",
            a % 3,
            b % 7,
            c % 50,
            u8::from((a % 3 == 0) ^ (c % 50 > 20) ^ (noise % 9 == 0))
        )
    };
    let table = "a,b,c,label\n".to_owned() + &(0..70_000).map(row).collect::<String>();
    let [alone, shared] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| crate::fit("spa", json!({}), Kind::Table, &table).explanation())
    });
    assert!(alone == shared && alone.lines().count() > 100);
}

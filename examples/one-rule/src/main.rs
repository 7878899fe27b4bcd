mod one_rule;

use wugbench::learners::{Family, Registry};

fn registry() -> Registry {
    Registry::built_in().with::<one_rule::OneRule>("one-rule", Family::Symbolic, "Holte's 1R")
}

#[global_allocator]
static ALLOCATOR: wugbench::Allocator = wugbench::Allocator;

fn main() -> std::process::ExitCode {
    wugbench::main(registry())
}

#[test]
fn it_conforms() {
    wugbench::learners::conformance::check(registry().get("one-rule").unwrap(), &Default::default()).unwrap();
}

#[test]
fn the_manual_shows_this_code() {
    assert!(include_str!("../../../docs/library.md").contains(include_str!("one_rule.rs")));
}

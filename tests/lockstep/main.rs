//! Optimised builds run some loops in the lanes of the CPU's vectors, to the plain loop's results.
//!
//! ```sh
//! JACC_FIRST_SEED=0 JACC_PROGRAMS=2000 cargo test --test lockstep mazes -- --nocapture
//! ```
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod maze;

use rayon::prelude::*;
use test_support::Backend::Devices;
use test_support::{Project, Run};

const MAZES_PER_PROGRAM: usize = 30;

/// Compiles and runs a program beside `harness.rs`, and returns what it prints.
fn run(source: &str) -> String {
    let project = Project::default();
    project.write("harness.rs", include_str!("harness.rs"));
    let program =
        project.compile("main", &format!("{source}\nmod harness;"), &["-O", "--cap-lints=allow"]);
    let program = program.unwrap_or_else(|errors| panic!("{errors}"));
    Run::new(program, Devices("cpu")).succeed().text
}

#[test]
fn chosen_loops_have_the_form_and_agree_with_their_plain_selves() {
    run(include_str!("chosen.rs"));
}

#[test]
fn mazes_agree_with_their_plain_selves() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count) = (setting("JACC_FIRST_SEED", 0), setting("JACC_PROGRAMS", 60));
    let forms_among = |seeds: &[u64]| -> u64 {
        let (mut modules, mut calls) = (String::new(), String::new());
        for seed in seeds {
            let [annotated, plain] =
                ["#[jacc::acc::parallel]", ""].map(|it| maze::function(*seed).replace("ACC", it));
            modules +=
                &format!("mod annotated{seed} {{ {annotated} }} mod plain{seed} {{ {plain} }}\n");
            calls +=
                &format!("harness::compare({seed}, annotated{seed}::run, plain{seed}::run);\n");
        }
        let text = run(&format!(
            r#"{modules} fn main() {{ {calls} println!("forms: {{}}", harness::forms()) }}"#
        ));
        text.lines().find_map(|line| line.strip_prefix("forms: ")).unwrap().parse().unwrap()
    };
    let seeds = Vec::from_iter(first..first + count);
    let forms: u64 = seeds.par_chunks(MAZES_PER_PROGRAM).map(forms_among).sum();
    println!("{forms} of {count} mazes have a lockstep form");
    assert!(3 * forms >= count);
}

//! Loops over `ndarray`'s arrays, and over values of `num-complex`, `glam`, `nalgebra` and `fastrand`.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

mod cases {
    mod strided;
    mod values;
}

mod forms;
#[expect(dead_code, reason = "the benchmarks use the rest")]
#[path = "../../benches/common/race.rs"]
mod race;

use forms::{DOTS, Form, SHARED, SLICES, STENCILS};
use test_support::Backend::{Devices, Virtual};
use test_support::{Run, has_gpu};

#[test]
fn on_each_back_end() {
    let real = has_gpu().then_some([Devices("cuda"), Devices("cuda:0,0,0")]).into_iter().flatten();
    for backend in [Devices("cpu"), Devices("sim:3"), Virtual(1, "on"), Virtual(3, "off")]
        .into_iter()
        .chain(real)
    {
        assert!(Run::tests("cases::", backend).succeed().count("kernel_launches") > 10);
    }
}

#[test]
fn a_strided_view_moves_only_its_own_elements() {
    let outcome = Run::tests("cases::strided::every_third_column", Devices("sim:2")).succeed();
    assert_eq!(outcome.count("host_to_device_bytes"), 40 * 10 * 8);
    assert_eq!(outcome.count("device_to_host_bytes"), 40 * 10 * 8);
}

fn every_form() -> impl Iterator<Item = (String, &'static Form, &'static Form)> {
    [("stencil", STENCILS), ("dot", DOTS)].into_iter().flat_map(|(work, forms)| {
        forms.iter().map(move |form| (format!("{work}: {}", form.name), form, &forms[0]))
    })
}

const ROWS: usize = 64;

#[test]
fn every_form_gives_the_plain_ones_answer() {
    let shared = SHARED.iter().map(|[plain, form]| (form, plain));
    let others = shared.chain([(&SLICES, &STENCILS[0])]);
    for (form, plain) in every_form().map(|(_, form, plain)| (form, plain)).chain(others) {
        let [mut form, mut plain] = [form, plain].map(|form| (form.with_rows)(ROWS));
        form.step();
        plain.step();
        form.answer().assert_matches(&plain.answer(), 1e-11);
    }
}

#[test]
#[ignore = "run by another test"]
fn one_step_of_the_form_named_in_the_environment() {
    let wanted = std::env::var("FORM").unwrap();
    let (_, form, _) = every_form().find(|(name, ..)| *name == wanted).unwrap();
    let mut contender = (form.with_rows)(ROWS);
    contender.step();
    contender.answer();
}

#[test]
fn every_form_moves_what_the_plain_one_does() {
    let traffic = |name: &str| {
        let outcome =
            Run::tests("one_step_of_the_form", Devices("sim:4")).env("FORM", name).succeed();
        let keys = [
            "kernel_launches",
            "host_to_device_bytes",
            "device_to_host_bytes",
            "device_to_device_bytes",
        ];
        keys.map(|key| outcome.count(key))
    };
    let mut expected = [0; 4];
    for (name, form, plain) in every_form() {
        match std::ptr::eq(form, plain) {
            true => expected = traffic(&name),
            false => assert_eq!(traffic(&name), expected, "{name}"),
        }
    }
}

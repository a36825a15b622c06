//! Correct kernels: state spaces, control flow and cooperation between threads.

use virtual_gpu::{Arguments, Geometry};

use crate::rig::{HEADER, POISON, Rig, assert_violation, geometry, module, run};

#[test]
fn tables_hold_their_initialisers_and_point_to_each_other() {
    let masks: Vec<_> =
        (0..8).map(|byte| format!("{:#X}(generic(text)+2)", 0xFFu64 << (8 * byte))).collect();
    let tables = format!(
        ".const .align 1 .b8 text[4] = {{97, 98, 99}};
         .global .align 8 .u64 words[2] = {{7, generic(text)+1}};
         .global .align 8 .u8 packed[8] = {{{}}};",
        masks.join(", ")
    );
    let body = "ld.global.nc.b64 %d0, [words+8]; ld.b8 %d1, [%d0];
        mov.b64 %d2, packed; ld.global.b64 %d2, [%d2]; ld.b16 %d3, [%d2];
        st.v2.b64 [%data], {%d1, %d3};";
    assert_eq!(run(&tables, body, geometry(1, 1), &[0; 2]), Ok(vec![98, 99]));
}

#[test]
fn each_thread_has_its_own_poisoned_stack_behind_generic_addresses() {
    let body = ".local .align 8 .b8 depot[16];
        mov.b64 %d0, depot; cvta.local.u64 %d1, %d0; st.b32 [%d1+8], %t;
        bar.sync 0;
        cvta.to.local.u64 %d2, %d1; ld.local.b32 %r0, [%d2+8]; ld.local.b32 %r1, [%d2];
        st.v2.b32 [%mine], {%r0, %r1};";
    assert_eq!(run("", body, geometry(1, 2), &[0; 2]), Ok(vec![POISON << 32, POISON << 32 | 1]));
}

#[test]
fn parameters_are_laid_out_by_alignment_and_read_at_dynamic_offsets() {
    let ptx = format!(
        "{HEADER}.visible .entry k(.param .u8 index, .param .align 4 .b8 array[8], .param .u64 out) {{
            .reg .b64 %d<3>;
            ld.param.b8 %d0, [index]; mov.b64 %d1, array; mad.lo.s64 %d1, %d0, 4, %d1;
            ld.param.b32 %d1, [%d1]; ld.param.b64 %d2, [out]; st.global.b64 [%d2], %d1;
        }}"
    );
    let mut rig = Rig::new();
    let (function, out) = (rig.function(&ptx).unwrap(), rig.upload(&[0]).unwrap());
    let values: [&[u8]; 3] = [&[1], &[5, 0, 0, 0, 6, 0, 0, 0], &out.to_le_bytes()];
    let fill = |index: usize, bytes: &mut [u8]| bytes.copy_from_slice(values[index]);
    rig.driver.launch(function, geometry(1, 1), Arguments::Separate(&fill), rig.stream).unwrap();
    assert_eq!(rig.download(out, 1), Ok(vec![6]));
}

#[test]
fn an_indexed_branch_picks_its_label() {
    let body = "$table: .branchtargets $one, $two, $one;
        brx.idx %t, $table;
        $one: .pragma \"nounroll\"; st.b64 [%mine], 1; bra.uni $end;
        $two: st.b64 [%mine], 2; // a comment
        $end:";
    assert_eq!(run("", body, geometry(1, 3), &[0; 3]), Ok(vec![1, 2, 1]));
}

#[test]
fn every_thread_of_a_three_dimensional_launch_runs_once() {
    let mut body = String::from("mov.b32 %r0, 0;");
    for axis in ["ctaid.z", "ctaid.y", "ctaid.x", "tid.z", "tid.y", "tid.x"] {
        body +=
            &format!("mov.u32 %r1, %n{axis}; mov.u32 %r2, %{axis}; mad.lo.s32 %r0, %r0, %r1, %r2;");
    }
    body += "mad.wide.u32 %d0, %r0, 8, %data; atom.global.add.u64 %d1, [%d0], 1;";
    let shape = Geometry { grid: [2, 3, 2], block: [5, 2, 3], dynamic_shared_bytes: 0 };
    assert_eq!(run("", &body, shape, &[0; 360]), Ok(vec![1; 360]));
}

#[test]
fn blocks_run_out_of_order() {
    let body = "atom.global.add.u64 %d0, [%data], 1; mov.u32 %r0, %ctaid.x;
        mad.wide.u32 %d1, %r0, 8, %data; st.global.b64 [%d1+8], %d0;";
    let turns = run("", body, geometry(16, 1), &[0; 17]).unwrap();
    assert!(!turns[1..].is_sorted());
}

#[test]
fn shuffles_read_the_lanes_that_the_isa_names() {
    let check = |operands: &str, source: fn(u64) -> Option<u64>| {
        let body = format!(
            "shfl.sync.{operands}, -1; selp.b32 %r1, 1, 0, %p0; st.v2.b32 [%mine], {{%r0, %r1}};"
        );
        let expected =
            (0..64).map(|t| source(t % 32).map_or(t, |lane| (1 << 32) + t / 32 * 32 + lane));
        assert_eq!(run("", &body, geometry(1, 64), &[0; 64]), Ok(expected.collect()), "{operands}");
    };
    check("down.b32 %r0|%p0, %t, 3, 31", |lane| (lane < 29).then_some(lane + 3));
    check("up.b32 %r0|%p0, %t, 2, 0", |lane| lane.checked_sub(2));
    check("bfly.b32 %r0|%p0, %t, 5, 31", |lane| Some(lane ^ 5));
    check("idx.b32 %r0|%p0, %t, 1, 0x181f", |lane| Some(lane / 8 * 8 + 1));
}

#[test]
fn a_shuffle_from_a_lane_that_does_not_exist_is_poison() {
    let body = "shfl.sync.down.b32 %r0, %t, 1, 31, -1; st.b32 [%mine], %r0;";
    assert_eq!(run("", body, geometry(1, 2), &[0; 2]), Ok(vec![1, POISON >> 32]));
}

#[test]
fn a_barrier_publishes_static_and_dynamic_shared_memory() {
    let arrays = ".shared .align 4 .b8 fixed[8]; .extern .shared .align 16 .b8 extra[];";
    let body = "mov.b64 %d0, extra; mad.wide.u32 %d0, %t, 4, %d0; st.shared.b32 [%d0], 9;
        mov.b64 %d1, fixed; mad.wide.u32 %d1, %t, 4, %d1; cvta.shared.u64 %d1, %d1; st.b32 [%d1], %t;
        bar.sync 0;
        ld.shared.b32 %r0, [fixed+4]; ld.shared.b32 %r1, [extra+4]; st.v2.b32 [%mine], {%r0, %r1};";
    let shape = Geometry { dynamic_shared_bytes: 8, ..geometry(1, 2) };
    assert_eq!(run(arrays, body, shape, &[0; 2]), Ok(vec![9 << 32 | 1; 2]));
}

#[test]
fn ordered_stores_to_one_address_are_no_race() {
    for body in [
        "st.volatile.global.b64 [%data], 1;",
        "membar.gl; st.global.b64 [%data], 1;",
        "setp.eq.b32 %p0, %t, 0; @%p0 st.b64 [%data], 2; bar.sync 0; @!%p0 st.b64 [%data], 1;",
    ] {
        assert_eq!(run("", body, geometry(1, 2), &[0]), Ok(vec![1]), "{body}");
    }
}

#[test]
fn a_barrier_that_is_not_aligned_may_be_reached_by_two_paths() {
    let body =
        "setp.eq.b32 %p0, %t, 0; @%p0 barrier.sync 0; @!%p0 barrier.sync 0; st.b64 [%mine], 1;";
    assert_eq!(run("", body, geometry(1, 2), &[0; 2]), Ok(vec![1; 2]));
}

#[test]
fn an_entry_that_says_so_may_approximate() {
    let result = |instruction: &str| {
        let body = format!("{instruction}; st.global.b32 [%data], %r0;");
        let ptx = module("", &body).replace(" k(", " k_fast_math(");
        let mut rig = Rig::new();
        let (data, loaded) = (rig.upload(&[0])?, rig.driver.load_module(&ptx)?);
        let (function, bytes) = (rig.driver.function(loaded, "k_fast_math")?, data.to_le_bytes());
        rig.driver.launch(function, geometry(1, 1), Arguments::Packed(&bytes), rig.stream)?;
        rig.download(data, 1).map(|data| f32::from_bits(data[0] as u32))
    };
    assert_eq!(result("ex2.approx.ftz.f32 %r0, 0f40400000"), Ok(8.0));
    assert_eq!(result("sqrt.approx.ftz.f32 %r0, 0f40A00000"), Ok(5f32.sqrt().next_down()));
    assert_eq!(result("rsqrt.approx.ftz.f32 %r0, 0f00000001"), Ok(f32::INFINITY));
    assert_eq!(result("div.approx.ftz.f32 %r0, 0f7F000000, 0f7F000000"), Ok(0.0));
    assert_eq!(result("mul.f32 %r0, 0f40400000, 0f40400000"), Ok(9.0));
    assert_violation(result("sin.approx.f32 %r0, 0f00000000"), "not modelled");
}

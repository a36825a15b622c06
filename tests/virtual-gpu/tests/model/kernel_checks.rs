//! Kernels and launches that must be refused.

use virtual_gpu::{Error, Geometry, Status};

use crate::rig::{HEADER, Rig, assert_violation, geometry, module, run};

#[test]
fn faulty_kernels_are_violations() {
    let cases = [
        ("trap;", "trap, in PTX line 10 `trap;`, thread [0, 0, 0], in block"),
        ("ld.global.b64 %d0, [%data+16];", "8 bytes at offset 16 of an allocation of 16"),
        ("st.global.b8 [%data+-1], 0;", "at offset -1"),
        ("ld.global.v2.b32 {%r0, %r1}, [%data+4];", "misaligned"),
        ("mov.b64 %d0, 0x7f0000001000; ld.b8 %r0, [%d0];", "host memory"),
        ("ld.param.b32 %r0, [data+8];", "Parameter space"),
        ("st.param.b32 [data], 0;", "store to a kernel parameter"),
        (".local .b32 x; st.local.b32 [x+4], 0;", "Local space"),
        (".local .b32 x; .shared .b32 y; st.shared.b32 [x], 0;", "Shared space"),
        (".shared .b32 x; ld.shared.b32 %r0, [x];", "uninitialised"),
        ("ld.global.nc.b64 %d0, [%data]; st.global.b8 [%data+7], 0;", "reads with ld.global.nc"),
        ("st.global.b8 [%data+7], 0; ld.global.nc.b64 %d0, [%data];", "same launch writes"),
        ("$t: .branchtargets $a; brx.idx 1, $t; $a:", "branch index 1"),
        ("add.f32 %r0, %r0, %r0;", "no rounding modifier"),
        ("sin.approx.f32 %r0, %r0;", "`sin.approx.f32` approximates"),
        ("div.full.f32 %r0, %r0, %r0;", "`div.full.f32` is not modelled"),
        ("add.sat.s32 %r0, %r0, 1;", "not modelled"),
        ("cvt.f32.s32 %r0, 1;", "not modelled"),
        ("mov.b32 %r8, 0;", "`%r8` is not declared"),
        ("mov.b32 %tid.x, 0;", "not a register"),
        ("bra $nowhere;", "`$nowhere` is not defined"),
        (".shared .b8 x[49153];", "shared memory"),
    ];
    for (body, expected) in cases {
        assert_violation(run("", body, geometry(1, 1), &[0; 2]), expected);
    }
}

#[test]
fn threads_that_disagree_are_violations() {
    for (body, expected) in [
        ("st.global.b8 [%data], 1;", "two threads race"),
        ("@%p0 bar.sync 0;", "divergent barrier: 1 of 2"),
        ("@%p0 bar.sync 0; @!%p0 bar.sync 0;", "divergent barrier"),
        ("@%p0 shfl.sync.idx.b32 %r0, %t, 0, 31, 3;", "divergent shuffle"),
        ("shfl.sync.idx.b32 %r0, %t, 0, 31, 1;", "divergent shuffle"),
    ] {
        let body = format!("setp.eq.b32 %p0, %t, 0; {body}");
        assert_violation(run("", &body, geometry(1, 2), &[0]), expected);
    }
}

#[test]
fn a_barrier_does_not_order_different_blocks() {
    let body = "bar.sync 0; st.global.b8 [%data], 1; bar.sync 0;";
    assert_violation(run("", body, geometry(2, 1), &[0]), "two threads race");
}

#[test]
fn accesses_of_different_launches_do_not_conflict() {
    let mut rig = Rig::new();
    let data = rig.upload(&[0]).unwrap();
    for body in ["st.b64 [%data], 1;", "ld.global.nc.b64 %d0, [%data];", "st.b64 [%data], 2;"] {
        assert_eq!(rig.run_at(data, body), Ok(()));
    }
}

#[test]
fn a_load_needs_one_initialised_byte_and_copies_carry_that() {
    let mut rig = Rig::new();
    let (source, copy) = (rig.driver.allocate(16).unwrap(), rig.upload(&[0; 2]).unwrap());
    rig.driver.fill(source + 3, 0, 1, rig.stream).unwrap();
    rig.copy_on_device(copy, source, 16).unwrap();
    assert_eq!(rig.run_at(copy, "ld.b64 %d0, [%data];"), Ok(()));
    assert_violation(rig.run_at(copy, "ld.b64 %d0, [%data+8];"), "8 uninitialised bytes");
}

#[test]
fn a_kernel_may_touch_only_live_memory_that_its_device_can_reach() {
    let store = "st.b8 [%data], 0;";
    let mut rig = Rig::new();
    let remote = rig.on_second_device(|driver| driver.allocate(1));
    assert_violation(rig.run_at(remote, store), "without peer access");
    rig.driver.enable_peer_access(rig.contexts[1]).unwrap();
    assert_eq!(rig.run_at(remote, store), Ok(()));
    rig.on_second_device(|driver| driver.free(remote));
    assert_violation(rig.run_at(remote, store), "freed memory");
}

#[test]
fn a_launch_must_fit_the_device_and_the_kernel() {
    let launch = |directive: &str, geometry, parameters: &[u8]| {
        let ptx = format!("{HEADER}.entry k(.param .u32 n) {directive} {{ ret; }}");
        Rig::new().launch(&ptx, geometry, parameters)
    };
    let tall = Geometry { grid: [1, 65_536, 1], ..geometry(1, 1) };
    let square = Geometry { block: [64, 32, 1], ..geometry(1, 1) };
    for (directive, geometry, expected) in [
        ("", geometry(0, 1), "a grid of [0, 1, 1]"),
        ("", tall, "a grid of [1, 65536, 1]"),
        ("", square, "1024 threads"),
        (".maxntid 16, 8 .minnctapersm 2", geometry(1, 129), "128 threads"),
        (".reqntid 64", geometry(1, 32), "required [64, 1, 1]"),
    ] {
        assert_violation(launch(directive, geometry, &[0; 4]), expected);
    }
    assert_violation(
        launch("", geometry(1, 1), &[0; 8]),
        "8 bytes of parameters were passed where 4",
    );
}

#[test]
fn a_module_is_refused_for_what_is_wrong_with_it() {
    let mut rig = Rig::new();
    for text in ["", "\u{7f}ELF", &module("", "{"), &module(".global .b8 x[1] = {1, 2};", "")] {
        assert!(matches!(rig.function(text), Err(Error::InvalidPtx(_))), "{text}");
    }
    assert_eq!(rig.function(HEADER), Err(Status::NotFound.into()));
    let helper = ".func f(); .func f() { ret; }";
    assert!(rig.function(&module(helper, "")).is_ok());
    assert_violation(rig.function(&module(helper, "call.uni f;")), "`call.uni` is not modelled");
    assert_violation(rig.function(&module(".extern .func f();", "")), "`.extern` is not modelled");
    let huge = format!("{HEADER}.entry k(.param .b8 bytes[4097]) {{}}");
    assert_violation(rig.function(&huge), "4097 bytes of parameters");
}

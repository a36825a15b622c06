//! Listing and choosing devices from the program.

use test_support::Backend::Virtual;
use test_support::Run;

mod programs {
    use jacc::{DeviceChoice, DevicesError, acc, choose_devices};

    #[acc::parallel]
    fn sum_below(n: u64) -> u64 {
        let mut sum = 0;
        for i in 0..n {
            sum += i;
        }
        sum
    }

    #[test]
    #[ignore = "run by another test"]
    fn list() {
        println!("{:?}", jacc::gpus());
        choose_devices(DeviceChoice::Cpu).unwrap();
    }

    #[test]
    #[ignore = "run by another test"]
    fn choose() {
        for text in ["gpu", "cuda:0,7", "cuda:2,1", "cuda:2,1", "cpu"] {
            let outcome = text.parse().and_then(choose_devices).map_err(|error| error.to_string());
            println!("{text}: {outcome:?}");
        }
        assert_eq!(sum_below(100), 4950);
        println!("devices: {}.", jacc::devices().join(", "));
    }

    #[test]
    #[ignore = "run by another test"]
    fn too_late() {
        for empty in [DeviceChoice::Gpus(Vec::new()), DeviceChoice::Simulated(0)] {
            assert!(matches!(choose_devices(empty), Err(DevicesError::Invalid(_))));
        }
        assert_eq!(sum_below(100), 4950);
        assert_eq!(
            choose_devices(DeviceChoice::Cpu),
            Err(DevicesError::TooLate(DeviceChoice::Auto))
        );
    }
}

fn unset(program: &str, gpus: usize) -> Run {
    Run::tests(program, Virtual(gpus, "on")).env("JACC_DEVICES", "")
}

#[test]
fn each_gpu_is_listed_and_the_choice_stays_open() {
    unset("programs::list", 2).env("VIRTUAL_GPU_MEMORY", "1000000").succeed().says(
        "Gpu { ordinal: 1, name: \"Virtual GPU\", memory_bytes: 1000000, capability: (9, 0), \
         supported: true }])",
    );
}

#[test]
fn no_gpu_is_an_empty_list_and_a_failing_driver_an_error() {
    unset("programs::list", 0).succeed().says("Ok([])");
    let outcome = unset("programs::list", 1).env("VIRTUAL_GPU_FAIL", "1").succeed();
    outcome.says("Err(Unavailable(\"cuInit failed with CUDA_ERROR_UNKNOWN");
}

#[test]
fn the_first_choice_that_works_holds() {
    let outcome = unset("programs::choose", 3).succeed();
    outcome
        .says("gpu: Err(\"gpu is not one of `auto`")
        .says("cuda:0,7: Err(\"the program asks for cuda, but there is no GPU 7: the driver sees 3")
        .says("cuda:2,1: Ok(())\ncuda:2,1: Ok(())")
        .says("cpu: Err(\"the devices are already set to `cuda:2,1`")
        .says("devices: cuda:2 (Virtual GPU), cuda:1 (Virtual GPU).");
    assert_eq!(outcome.count("kernel_launches"), 2);
}

#[test]
fn the_variable_overrides_the_program() {
    let outcome = unset("programs::choose", 3).env("JACC_DEVICES", "sim:2").succeed();
    outcome.says("cuda:0,7: Ok(())").says("cpu: Ok(())").says("devices: sim:0, sim:1.");
    let outcome = unset("programs::choose", 0).env("JACC_DEVICES", "cuda").fail();
    outcome.says("cpu: Err(\"JACC_DEVICES asks for cuda, but the NVIDIA driver sees no GPU");
}

#[test]
fn a_loop_settles_the_choice() {
    unset("programs::too_late", 1).succeed();
}

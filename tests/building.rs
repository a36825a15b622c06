//! The device pass, under the ways in which rustc is run and crates are put together.

use std::fs::{self, File};
use std::path::Path;

use test_support::Backend::{Devices, Virtual};
use test_support::{Project, Run};

/// A program that multiplies by `factor` and checks a sum.
fn scaling(factor: u32) -> String {
    format!(
        "use jacc::acc;
         #[acc::parallel]
         fn scale(x: &[f64], y: &mut [f64]) -> f64 {{
             let mut sum = 0.0;
             for i in 0..x.len() {{
                 y[i] = x[i] * {factor}.0 + (x[i] - 1.0).sin();
                 sum += y[i];
             }}
             sum
         }}
         fn main() {{
             assert_eq!(scale(&[1.0; 100], &mut [0.0; 100]), {factor}00.0);
         }}"
    )
}

#[track_caller]
fn runs_on_a_gpu(program: Result<impl AsRef<Path>, String>) {
    let program = program.unwrap_or_else(|errors| panic!("{errors}"));
    let run = Run::new(program.as_ref(), Virtual(2, "on")).env("LLVM_PROFILE_FILE", "/dev/null");
    assert!(run.succeed().count("kernel_launches") >= 2);
}

#[test]
fn however_rustc_is_run() {
    let project = Project::default();
    project.write("arguments", "-O\n-g\n");
    for options in [
        &["-O", "-Ctarget-cpu=native", "-Cpanic=abort", "-Ccodegen-units=1"][..],
        &["-O", "-Funsafe-code", "-Dwarnings", "--edition=2018"],
        &["@arguments", "-C", "debug-assertions"],
        &["-Cinstrument-coverage"],
        &["--edition=2018", "-o", "main"],
        &["--edition=2021", "-Copt-level=z", "-Dwarnings"],
    ] {
        runs_on_a_gpu(project.compile("main", &scaling(3), options));
    }
}

#[test]
fn an_incremental_build_sees_an_edit_and_keeps_what_did_not_change() {
    let project = Project::default();
    for factor in [3, 4, 4] {
        runs_on_a_gpu(project.compile("main", &scaling(factor), &["-Cincremental=cache"]));
    }
}

#[test]
fn optimised_kernels_read_through_the_read_only_cache_and_need_no_stack() {
    let project = Project::default();
    let program = project.compile("main", &scaling(3), &["-O"]).unwrap();
    Run::new(program, Devices("cpu")).env("JACC_DUMP", project.path("dump")).succeed();
    for file in fs::read_dir(project.path("dump")).unwrap() {
        let ptx = fs::read_to_string(file.unwrap().path()).unwrap();
        assert!(
            ptx.contains("ld.global.nc") && !ptx.contains(".local") && !ptx.contains("call"),
            "{ptx}"
        );
    }
}

const LIBRARY: &str = "
    #[jacc::acc::parallel]
    pub fn map<T: Copy + Send + Sync>(a: &mut [T], f: impl Fn(T) -> T + Copy + Sync) {
        for i in 0..a.len() { a[i] = f(a[i]); }
    }
    #[jacc::acc::parallel]
    pub fn clear(a: &mut [u32]) {
        for i in 0..a.len() { a[i] = 0; }
    }
    pub static PRIMES: [u32; 3] = [2, 3, 5];
    #[inline(never)]
    pub fn prime(n: u32) -> u32 { PRIMES[n as usize] }";

/// Compiles `main` against [`LIBRARY`].
fn with_library(
    project: &Project,
    library_options: &[&str],
    main: &str,
) -> Result<std::path::PathBuf, String> {
    project
        .compile("library", LIBRARY, &[&["--crate-type=lib"], library_options].concat())
        .unwrap();
    project.compile("main", main, &["--extern=library=liblibrary.rlib"])
}

#[test]
fn a_library_s_loops_are_compiled_where_they_are_instantiated() {
    let project = Project::default();
    let main = "fn main() {
        let mut a = [7; 9];
        library::clear(&mut a);
        library::map(&mut a, |x| x + 2);
        assert_eq!(a, [2; 9]);
    }";
    runs_on_a_gpu(with_library(&project, &[], &format!("jacc::device_code!(); {main}")));

    let outcome = Run::new(with_library(&project, &[], main).unwrap(), Virtual(1, "on"))
        .env("JACC_STRICT", "0")
        .succeed();
    outcome
        .says("the loop at library.rs:4:9 runs on the CPU")
        .says("add `jacc::device_code!();` to that crate");
    assert_eq!((outcome.count("kernel_launches"), outcome.count("host_fallbacks")), (1, 1));

    let printing = "jacc::device_code!(); fn main() { library::map(&mut [1], |x| dbg!(x)); }";
    let errors = with_library(&project, &[], printing).unwrap_err();
    assert!(
        errors.contains("the loop at library.rs:4:9, as this crate uses it, cannot run on a GPU"),
        "{errors}"
    );
}

#[test]
fn a_dependency_s_function_needs_bitcode() {
    let project = Project::default();
    let main = "#[jacc::acc::parallel] fn main() {
        let mut a = [0; 3];
        for i in 0..3 { a[i] = library::prime(i as u32); }
        assert_eq!(a, [2, 3, 5]);
    }";
    runs_on_a_gpu(with_library(&project, &["-Cembed-bitcode=yes"], main));
    let errors = with_library(&project, &["-Cembed-bitcode=no"], main).unwrap_err();
    assert!(
        errors.contains("it calls `library::prime`, whose code is in another crate"),
        "{errors}"
    );
}

#[test]
fn a_failure_of_the_second_compile_alone_is_an_error() {
    let source = scaling(3)
        + r#"const _: () = assert!(option_env!("JACC_DEVICE_PASS").is_none(), "only the second");"#;
    let errors = Project::default().compile("main", &source, &[]).unwrap_err();
    assert!(
        errors.contains("jacc could not compile this crate for the GPU")
            && errors.contains("only the second")
    );
}

#[test]
fn an_ordinary_error_is_reported_once() {
    let errors = Project::default()
        .compile("main", &(scaling(3) + "fn wrong() -> u8 { \"\" }"), &[])
        .unwrap_err();
    assert!(
        errors.contains("due to 1 previous error") && !errors.contains("jacc could not"),
        "{errors}"
    );
}

#[test]
fn checking_has_no_device_pass() {
    let source = "#[jacc::acc::parallel] fn main() { for i in 0..3 { println!(\"{i}\"); } }";
    let project = Project::default();
    assert!(project.compile("main", source, &["--emit=metadata"]).is_ok());
    assert!(project.compile("main", source, &[]).is_err());
}

#[test]
fn a_program_built_without_a_device_pass_runs_on_the_cpu_and_says_why() {
    let project = Project::default();
    project.write("main.rs", &scaling(3));
    let source = File::open(project.path("main.rs")).unwrap();
    assert!(
        project
            .rustc()
            .args(["-", "--edition=2024", "-omain"])
            .stdin(source)
            .status()
            .unwrap()
            .success()
    );
    let outcome =
        Run::new(project.path("main"), Virtual(1, "on")).env("JACC_STRICT", "0").succeed();
    outcome.says(
        "runs on the CPU: it was built without GPU code, because its source came on standard input",
    );
}

/// A program that adds up `count` arrays.
fn with_arrays(count: usize) -> String {
    let arrays: String = (0..count).map(|k| format!("let a{k} = vec![{k}usize; 9];\n")).collect();
    let terms: String = (0..count).map(|k| format!("sum += a{k}[i];\n")).collect();
    format!(
        "#[jacc::acc::parallel] fn main() {{ {arrays} let mut sum = 0; for i in 0..9 {{ {terms} }} assert_eq!(sum, {}); }}",
        9 * (0..count).sum::<usize>()
    )
}

#[test]
fn a_loop_with_200_arrays() {
    runs_on_a_gpu(Project::default().compile("main", &with_arrays(200), &[]));
}

#[test]
fn a_loop_with_too_many_arrays_is_refused_before_any_code_is_made() {
    let errors =
        Project::default().compile("main", &with_arrays(241), &["--emit=metadata"]).unwrap_err();
    assert!(
        errors.contains("241 separate runs of array elements, and the limit is 240"),
        "{errors}"
    );
}

/// A program whose loop has `count` statements of three accesses each.
fn with_lines(count: usize) -> String {
    let lines: String = (0..count)
        .map(|k| format!("y[i * n + {k}] = x[i + {k}] ^ y[i * n + {}];\n", k / 2))
        .collect();
    let function =
        format!("(x: &[u32], y: &mut [u32], n: usize) {{ for i in 0..7 {{ {lines} }} }}");
    format!(
        "#[jacc::acc::parallel] fn annotated{function} fn plain{function}
         fn main() {{
             let (x, mut a, mut b) = (Vec::from_iter(0..{count} + 7), vec![1; 7 * {count}], vec![1; 7 * {count}]);
             annotated(&x, &mut a, {count});
             plain(&x, &mut b, {count});
             assert_eq!(a, b);
         }}"
    )
}

#[test]
fn a_body_of_500_lines() {
    runs_on_a_gpu(Project::default().compile("main", &with_lines(500), &[]));
}

#[test]
fn a_body_with_too_many_accesses_is_refused_before_any_code_is_made() {
    let errors =
        Project::default().compile("main", &with_lines(700), &["--emit=metadata"]).unwrap_err();
    // The first line updates an element in place, which is one access for its read and its write.
    assert!(errors.contains("2099 array accesses, and the limit is 2000"), "{errors}");
}

/// A program that numbers the points of a nest of two iterations to a loop.
fn with_depth(depth: usize) -> String {
    let index = (0..depth).fold("0".to_owned(), |outer, level| format!("({outer}) * n + i{level}"));
    let nest = (0..depth).rfold(format!("a[{index}] = {index};"), |body, level| {
        format!("for i{level} in 0..n {{ {body} }}")
    });
    format!(
        "#[jacc::acc::parallel] fn number(a: &mut [usize], n: usize) {{ {nest} }}
         fn main() {{ let mut a = [0; 1 << {depth}]; number(&mut a, 2); assert!(a.into_iter().eq(0..1 << {depth})); }}"
    )
}

#[test]
fn nests_8_and_12_deep() {
    for depth in [8, 12] {
        runs_on_a_gpu(Project::default().compile("main", &with_depth(depth), &[]));
    }
}

#[test]
fn a_deeper_nest_is_refused() {
    let errors =
        Project::default().compile("main", &with_depth(13), &["--emit=metadata"]).unwrap_err();
    assert!(
        errors.contains("a parallel loop and the loops in it may be nested 12 deep"),
        "{errors}"
    );
}

#[test]
fn values_past_the_limits_of_size_and_alignment_are_refused() {
    for (before, body, error) in [
        ("let mut t = [0; 70];", "t = [i; 70]; a[i] = t[0];", "may take at most 512 bytes"),
        ("", "let mut w = [0; 70_000]; w[a[i]] = i; a[i] = w[i];", "a GPU thread has 524288"),
        (
            "#[derive(Clone, Copy)] #[repr(align(512))] struct Wide(usize); let w = vec![Wide(0); 3];",
            "a[i] = w[i].0;",
            "aligned to at most 256 bytes",
        ),
    ] {
        let source = format!(
            "#[jacc::acc::parallel] fn main() {{ let mut a = vec![0usize; 3]; {before} for i in 0..3 {{ {body} }} }}"
        );
        let errors = Project::default().compile("main", &source, &[]).unwrap_err();
        assert!(errors.contains(error), "{errors}");
    }
}

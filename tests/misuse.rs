//! Each file in `ui/` makes one mistake. `TRYBUILD=overwrite` rewrites the expected errors.
//!
//! Those in `ui/as_plain/` make one that has nothing to do with jacc, and have no expected errors.

use std::fs;
use std::path::Path;

use test_support::Project;

#[test]
fn each_mistake_has_its_error() {
    let cases = trybuild::TestCases::new();
    // With a passing case, trybuild builds and does not merely check, so the device pass runs.
    cases.pass("tests/ui/pass/*.rs");
    cases.compile_fail("tests/ui/*.rs");
}

#[test]
fn no_error_shows_a_generated_name_or_points_into_a_library() {
    const GENERATED: [&str; 8] =
        ["__", "jacc_", "Guard", "Probe", "Gate", "TypeOf", "Unusable", "region_of_"];
    for (name, errors) in files("tests/ui", "stderr") {
        for line in errors.lines() {
            let shows = |word| line.contains(word) && !line.contains("|_");
            assert!(!GENERATED.into_iter().any(shows), "{name}: {line}");
            let is_location = line.contains("--> ") || line.contains("::: ");
            assert!(!is_location || line.contains(" tests/ui/"), "{name}: {line}");
        }
    }
}

#[test]
fn an_ordinary_mistake_is_reported_as_it_is_without_the_attribute() {
    let project = Project::default();
    for (name, annotated) in files("tests/ui/as_plain", "rs") {
        let keep = |line| if str::contains(line, "acc") { "" } else { line };
        let plain: Vec<_> = annotated.lines().map(keep).collect();
        let expected = diagnostics(&project, &plain.join("\n"));
        assert!(!expected.is_empty(), "{name} makes no mistake");
        assert_eq!(diagnostics(&project, &annotated), expected, "{name}");
    }
}

/// The name and the text of each file in `directory` that has this extension.
fn files(directory: &str, extension: &str) -> Vec<(String, String)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)).unwrap();
    let files: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .map(|path| (path.display().to_string(), fs::read_to_string(&path).unwrap()))
        .collect();
    assert!(!files.is_empty(), "{directory} has no cases");
    files
}

/// The place, the message and the label of each error and warning.
fn diagnostics(project: &Project, source: &str) -> Vec<String> {
    project.write("case.rs", source);
    let options = ["--edition=2024", "--emit=metadata", "--error-format=short", "-Adead_code"];
    let output = project.rustc().arg("case.rs").args(options).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    let mut lines: Vec<_> =
        printed.lines().filter(|line| line.contains(".rs:")).map(str::to_owned).collect();
    lines.sort();
    lines
}

//! Compiles the calling crate a second time, to unoptimised bitcode, with rustc's own command line.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Set in the second compile, so that it does not start a third.
const IN_REPLAY: &str = "JACC_DEVICE_PASS";

/// Options that take a value, which the replay drops or needs to read.
const LONG_OPTIONS: [&str; 10] = [
    "--codegen",
    "--color",
    "--crate-name",
    "--diagnostic-width",
    "--emit",
    "--error-format",
    "--extern",
    "--json",
    "--out-dir",
    "--sysroot",
];
const SHORT_OPTIONS: [&str; 3] = ["-C", "-L", "-o"];
const DROPPED_OPTIONS: [&str; 7] =
    ["--color", "--diagnostic-width", "--emit", "--error-format", "--json", "--out-dir", "-o"];

/// `-C` options that change only how code is generated, not what it means.
const DROPPED_CODEGEN_OPTIONS: [&str; 14] = [
    "codegen-units",
    "debug-assertions",
    "debuginfo",
    "embed-bitcode",
    "extra-filename",
    "incremental",
    "instrument-coverage",
    "linker-plugin-lto",
    "lto",
    "opt-level",
    "profile-generate",
    "profile-use",
    "save-temps",
    "split-debuginfo",
];

pub fn is_replay() -> bool {
    env::var_os(IN_REPLAY).is_some()
}

/// A command line of rustc, with each option that matters here apart from its value.
pub struct Invocation {
    arguments: Vec<(String, Option<String>)>,
}

impl Invocation {
    /// The compile that is expanding this macro, or why it has no device pass.
    pub fn current() -> Result<Self, String> {
        let program = env::current_exe().map_err(|error| error.to_string())?;
        if !program.file_stem().is_some_and(|name| name == "rustc" || name == "clippy-driver") {
            return Err("it was not compiled by rustc".into());
        }
        let arguments =
            env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        let invocation = Self::parse(arguments)
            .map_err(|error| format!("rustc's arguments cannot be read: {error}"))?;
        // With no `--emit` at all, as for a merged doctest, rustc links.
        let mut outputs = invocation.values("--emit").flat_map(|kinds| kinds.split(',')).peekable();
        if outputs.peek().is_some()
            && !outputs.any(|kind| kind.starts_with("link") || kind.starts_with("obj"))
        {
            return Err("it was only checked".into());
        }
        drop(outputs);
        if invocation.arguments.iter().any(|(argument, _)| argument == "-") {
            return Err("its source came on standard input".into());
        }
        Ok(invocation)
    }

    fn parse(arguments: impl Iterator<Item = String>) -> io::Result<Self> {
        let mut expanded = Vec::new();
        for argument in arguments {
            match argument.strip_prefix('@') {
                Some(file) => expanded.extend(fs::read_to_string(file)?.lines().map(str::to_owned)),
                None => expanded.push(argument),
            }
        }
        let (mut rest, mut arguments) = (expanded.into_iter(), Vec::new());
        while let Some(argument) = rest.next() {
            let long = LONG_OPTIONS.into_iter().find_map(|option| {
                Some((option, argument.strip_prefix(option)?.strip_prefix('=')?))
            });
            let short = SHORT_OPTIONS
                .into_iter()
                .find_map(|option| Some((option, argument.strip_prefix(option)?)));
            let (option, value) = match (&*argument, long.or(short)) {
                ("-O", _) => ("-C", Some("opt-level=3".to_owned())),
                ("-g", _) => continue,
                (option, _)
                    if LONG_OPTIONS.contains(&option) || SHORT_OPTIONS.contains(&option) =>
                {
                    (option, rest.next())
                }
                (_, Some((option, value))) => (option, Some(value.to_owned())),
                (other, None) => (other, None),
            };
            arguments.push((if option == "--codegen" { "-C" } else { option }.to_owned(), value));
        }
        Ok(Invocation { arguments })
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.arguments
            .iter()
            .filter(move |(option, _)| option == wanted)
            .filter_map(|(_, value)| value.as_deref())
    }

    /// The value of a `-C` option, which is empty for a bare flag.
    fn codegen_option(&self, wanted: &str) -> Option<&str> {
        self.values("-C")
            .map(split_codegen_option)
            .filter(|(name, _)| name == wanted)
            .last()
            .map(|(_, value)| value)
    }

    pub fn optimises_for_speed(&self) -> bool {
        matches!(self.codegen_option("opt-level"), Some("2" | "3"))
    }

    /// A word that differs between any two crates of one program, and not between two builds of one.
    pub fn fingerprint(&self) -> String {
        let sources = self.arguments.iter().filter(|(argument, _)| argument.ends_with(".rs"));
        let sources =
            sources.filter_map(|(path, _)| Path::new(path).file_stem()).collect::<Vec<_>>();
        let identity =
            (sources, self.values("--crate-name").last(), self.codegen_option("metadata"));
        format!("{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(identity))
    }

    /// The replay's arguments, but for where its output goes.
    fn replay_arguments(&self) -> Vec<String> {
        let is_kept = |(option, value): &&(String, Option<String>)| match (&**option, value) {
            ("-C", Some(value)) => {
                !DROPPED_CODEGEN_OPTIONS.contains(&&*split_codegen_option(value).0)
            }
            _ => !DROPPED_OPTIONS.contains(&&**option),
        };
        // A higher level would otherwise turn these off, and change overflow checks and layouts.
        let unoptimised = self.codegen_option("opt-level").is_none_or(|level| level == "0");
        let debug_assertions = self
            .codegen_option("debug-assertions")
            .map_or(unoptimised, |value| !matches!(value, "n" | "no" | "off" | "false"));
        let debug_assertions = format!("-Cdebug-assertions={debug_assertions}");
        let own = [
            &debug_assertions,
            // This level puts every generic and `#[inline]` function's body in this crate.
            "-Copt-level=3",
            "-Cno-prepopulate-passes",
            "-Clto=off",
            "-Ccodegen-units=256",
            "--emit=llvm-bc",
        ];
        let quiet = (!self.arguments.iter().any(|(option, _)| option.starts_with("--cap-lints")))
            .then_some("--cap-lints=allow");
        let kept = self
            .arguments
            .iter()
            .filter(is_kept)
            .flat_map(|(option, value)| [Some(option), value.as_ref()]);
        kept.flatten().map(String::as_str).chain(own).chain(quiet).map(str::to_owned).collect()
    }

    /// Runs the replay, and returns the bitcode of each codegen unit, or else rustc's complaint.
    pub fn bitcode(&self) -> Result<Vec<Vec<u8>>, String> {
        let beside_output =
            || self.values("-o").last().and_then(|output| Path::new(output).parent());
        let parent = self
            .values("--out-dir")
            .last()
            .map(Path::new)
            .or_else(beside_output)
            .unwrap_or(Path::new(""));
        // The same path each time, or rustc would not reuse its incremental work.
        let suffix = self
            .codegen_option("extra-filename")
            .map_or_else(|| format!("-{}", std::process::id()), str::to_owned);
        let directory = parent.join(format!(
            "jacc-{}{suffix}",
            self.values("--crate-name").last().unwrap_or_default()
        ));
        let result = self.bitcode_in(&directory);
        let _ = fs::remove_dir_all(&directory);
        result.map_err(|error| error.to_string())
    }

    fn bitcode_in(&self, directory: &Path) -> io::Result<Vec<Vec<u8>>> {
        // A compile that was killed may have left units that no longer exist.
        let _ = fs::remove_dir_all(directory);
        fs::create_dir_all(directory)?;
        let mut arguments = self.replay_arguments();
        arguments.push(format!("--out-dir={}", directory.display()));
        arguments.extend(
            self.codegen_option("incremental").map(|cache| format!("-Cincremental={cache}/jacc")),
        );
        let argument_file = directory.join("arguments");
        fs::write(&argument_file, arguments.join("\n"))?;
        let mut rustc = Command::new(env::current_exe()?);
        let output =
            rustc.arg(format!("@{}", argument_file.display())).env(IN_REPLAY, "1").output()?;
        if !output.status.success() {
            return Err(io::Error::other(format!(
                "rustc ended with {}\n{}",
                output.status,
                String::from_utf8_lossy(&output.stderr)
            )));
        }
        files_in(directory, "bc").iter().map(fs::read).collect()
    }

    /// The `.rlib`s of the standard library, and of the dependencies if those are all up to date.
    pub fn libraries(&self) -> Vec<PathBuf> {
        let mut directories = Vec::new();
        // While a library compiles, its dependencies' `.rlib`s may still be those of the last build.
        if !self.values("--extern").any(|dependency| dependency.ends_with(".rmeta")) {
            directories.extend(
                self.values("-L")
                    .filter_map(|path| path.strip_prefix("dependency="))
                    .map(PathBuf::from),
            );
        }
        let printed = env::current_exe().and_then(|rustc| {
            Command::new(rustc)
                .args(self.replay_arguments())
                .arg("--print=target-libdir")
                .env(IN_REPLAY, "1")
                .output()
        });
        directories.extend(
            printed.map(|printed| PathBuf::from(String::from_utf8_lossy(&printed.stdout).trim())),
        );
        directories.iter().flat_map(|directory| files_in(directory, "rlib")).collect()
    }
}

fn split_codegen_option(option: &str) -> (String, &str) {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    (name.replace('_', "-"), value)
}

/// Sorted, so that builds are reproducible.
fn files_in(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect();
    files.sort();
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replayed(command_line: &str) -> String {
        Invocation::parse(command_line.split(' ').map(str::to_owned))
            .unwrap()
            .replay_arguments()
            .join(" ")
    }

    #[test]
    fn debug_assertions_stay_as_the_first_compile_has_them() {
        for (arguments, on) in [
            ("a.rs", true),
            ("a.rs -O", false),
            ("a.rs -Copt-level=0", true),
            ("a.rs -C opt_level=s", false),
            ("a.rs -O --codegen=debug-assertions", true),
            ("a.rs -C debug-assertions=on -Cdebug-assertions=no", false),
        ] {
            assert!(
                replayed(arguments).starts_with(&format!("a.rs -Cdebug-assertions={on} ")),
                "{arguments}"
            );
        }
    }

    #[test]
    fn output_and_instrumentation_options_are_dropped_in_every_spelling() {
        let arguments = "-g a.rs --emit link --out-dir=x -oy -Cinstrument-coverage -C lto -Cpanic=abort --cfg test";
        assert!(
            replayed(arguments).starts_with("a.rs -C panic=abort --cfg test -Cdebug-assertions")
        );
    }

    #[test]
    fn an_argument_file_is_expanded() {
        let file = env::temp_dir().join(format!("jacc-arguments-{}", std::process::id()));
        fs::write(&file, "--cfg\nfeature=\"a b\"\n-O\n").unwrap();
        let invocation = Invocation::parse([format!("@{}", file.display())].into_iter());
        fs::remove_file(file).unwrap();
        assert_eq!(
            invocation.unwrap().replay_arguments()[..3],
            ["--cfg", "feature=\"a b\"", "-Cdebug-assertions=false"]
        );
    }
}

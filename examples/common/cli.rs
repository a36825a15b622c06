//! The command line of an example: its arguments, its checks and its exit status.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::process::ExitCode;

const PROGRAM: &str = env!("CARGO_CRATE_NAME");

/// Runs an example, and prints its error if it has one. `usage` lists its arguments.
pub fn main(usage: &str, run: fn(Arguments) -> Result<(), String>) -> ExitCode {
    let usage = format!("usage: {PROGRAM} {usage}");
    let given: Vec<_> = std::env::args_os().skip(1).collect();
    if given.iter().any(|argument| argument == "-h" || argument == "--help") {
        println!("{usage}");
        return ExitCode::SUCCESS;
    }
    match run(Arguments { rest: given.into_iter(), usage }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{PROGRAM}: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Prints how far a result is from the right one. More than `tolerance`, or NaN, is an error.
pub fn check(what: &str, error: f64, tolerance: f64) -> Result<(), String> {
    let margin = format!("off by {:.1e}, at most {tolerance:.1e} allowed", error.abs());
    match error.abs() {
        0.0 => println!("{what}: correct (exactly)"),
        error if error <= tolerance => println!("{what}: correct ({margin})"),
        _ => return Err(format!("{what}: wrong ({margin})")),
    }
    Ok(())
}

/// Checks the worst of many errors.
pub fn check_all(
    what: &str,
    errors: impl IntoIterator<Item = f64>,
    tolerance: f64,
) -> Result<(), String> {
    // Unlike `f64::max`, this order keeps a NaN.
    let worst = errors.into_iter().map(f64::abs).max_by(f64::total_cmp);
    check(what, worst.unwrap_or(f64::NAN), tolerance)
}

/// A benchmark's published class, or a size of the user's own.
#[allow(dead_code, reason = "not every example has classes")]
pub enum Size<C> {
    Class(C),
    Small(usize),
}

/// The arguments that are still to be read. All are positional and optional.
pub struct Arguments {
    rest: std::vec::IntoIter<OsString>,
    usage: String,
}

impl Arguments {
    /// The next argument, as it was given.
    pub fn take(&mut self) -> Option<OsString> {
        self.rest.next()
    }

    /// The next argument, as a whole number.
    #[allow(dead_code, reason = "not every example takes one")]
    pub fn number(
        &mut self,
        name: &str,
        default: usize,
        range: RangeInclusive<usize>,
    ) -> Result<usize, String> {
        let Some(text) = self.take() else { return Ok(default) };
        let text = text.to_string_lossy();
        text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let (least, most) = range.into_inner();
            self.error(&format!("{name} must be a number from {least} to {most}, not `{text}`"))
        })
    }

    /// The next argument: the name of one of the `classes`, or a number among the `small` ones.
    #[allow(dead_code, reason = "not every example takes one")]
    pub fn class_or_size<'a, C>(
        &mut self,
        default: &str,
        classes: impl IntoIterator<Item = (&'a str, C)>,
        small: RangeInclusive<usize>,
        powers_of_two: bool,
    ) -> Result<Size<C>, String> {
        let text = self.take().unwrap_or(default.into()).to_string_lossy().into_owned();
        let class = classes.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
        let fits =
            |size: &usize| small.contains(size) && (size.is_power_of_two() || !powers_of_two);
        class
            .map(|(_, class)| Size::Class(class))
            .or(text.parse().ok().filter(fits).map(Size::Small))
            .ok_or_else(|| {
                let (kind, least, most) = (
                    if powers_of_two { "power of two" } else { "number" },
                    small.start(),
                    small.end(),
                );
                self.error(&format!(
                    "size must be a class or a {kind} from {least} to {most}, not `{text}`"
                ))
            })
    }

    /// Refuses any further argument.
    pub fn finish(mut self) -> Result<(), String> {
        match self.take() {
            None => Ok(()),
            Some(extra) => Err(self.error(&format!("unexpected argument `{}`", extra.display()))),
        }
    }

    /// `problem`, and then the usage.
    pub fn error(&self, problem: &str) -> String {
        format!("{problem}\n{}", self.usage)
    }
}

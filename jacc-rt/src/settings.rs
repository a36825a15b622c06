//! The `JACC_*` environment variables, read once.

use std::path::PathBuf;

use crate::devices::DeviceChoice;

#[derive(Debug, PartialEq, Eq)]
pub enum ReportChoice {
    Off,
    Table,
    Json(PathBuf),
}

#[derive(Debug)]
pub struct Settings {
    pub devices: DeviceChoice,
    pub report: ReportChoice,
    pub strict: bool,
    pub dump: Option<PathBuf>,
}

impl Settings {
    pub fn from_environment() -> Result<Self, String> {
        let variable = |name| match std::env::var(name) {
            Err(std::env::VarError::NotUnicode(_)) => Err(format!("{name} is not valid Unicode")),
            value => Ok(value.unwrap_or_default().trim().to_owned()),
        };
        // Made absolute now, since the program may change directory before they are written.
        let absolute =
            |path: &str| std::path::absolute(path).map_err(|error| format!("{path}: {error}"));
        let (report, strict, dump) =
            (variable("JACC_REPORT")?, variable("JACC_STRICT")?, variable("JACC_DUMP")?);
        Ok(Settings {
            devices: variable("JACC_DEVICES")?
                .parse()
                .map_err(|error| format!("JACC_DEVICES={error}"))?,
            report: match parse_switch(&report) {
                Some(false) => ReportChoice::Off,
                Some(true) => ReportChoice::Table,
                None => ReportChoice::Json(absolute(&report)?),
            },
            strict: parse_switch(&strict)
                .ok_or(format!("JACC_STRICT={strict} is neither 1 nor 0"))?,
            dump: (!dump.is_empty()).then(|| absolute(&dump)).transpose()?,
        })
    }
}

fn parse_switch(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "1" | "on" | "true" | "yes" => Some(true),
        "" | "0" | "off" | "false" | "no" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_case_of_a_switch_does_not_matter() {
        assert_eq!(parse_switch("True"), Some(true));
    }
}

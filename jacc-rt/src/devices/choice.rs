//! Which devices loops run on, as a value and as the text of `JACC_DEVICES`.

use std::fmt;
use std::str::FromStr;

use super::DevicesError;

/// The most logical devices that a choice may ask for.
const MAX_DEVICES: usize = 64;

/// The devices that loops run on. It parses from, and prints as, a value of `JACC_DEVICES`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// `auto`: for each loop, the GPUs that pay, or else the CPU.
    #[default]
    Auto,
    /// `cpu`: rayon's threads.
    Cpu,
    /// `cuda`: every GPU, of which there must be one.
    AllGpus,
    /// `cuda:0,2`: the GPUs with these ordinals. One that is repeated serves as several devices.
    Gpus(Vec<usize>),
    /// `sim:4`: this many devices simulated on the host.
    Simulated(usize),
}

impl DeviceChoice {
    /// The choice, if its number of devices is allowed.
    pub(crate) fn checked(self) -> Result<Self, DevicesError> {
        let count = match &self {
            DeviceChoice::Gpus(ordinals) => ordinals.len(),
            DeviceChoice::Simulated(count) => *count,
            _ => 1,
        };
        if (1..=MAX_DEVICES).contains(&count) { Ok(self) } else { Err(invalid(&self)) }
    }
}

fn invalid(text: impl fmt::Display) -> DevicesError {
    DevicesError::Invalid(format!(
        "{text} is not one of `auto`, `cpu`, `cuda`, `cuda:0,2` or `sim:4`, \
         with 1 to {MAX_DEVICES} devices"
    ))
}

impl FromStr for DeviceChoice {
    type Err = DevicesError;

    fn from_str(text: &str) -> Result<Self, DevicesError> {
        let lowercase = text.to_lowercase();
        let (kind, detail) = lowercase
            .split_once(':')
            .map_or((&*lowercase, None), |(kind, detail)| (kind, Some(detail)));
        let numbers = detail.map(|list| {
            list.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<usize>>>()
        });
        let choice = match (kind.trim(), numbers.as_ref().map(Option::as_deref)) {
            ("" | "auto", None) => DeviceChoice::Auto,
            ("cpu", None) => DeviceChoice::Cpu,
            ("cuda", None) => DeviceChoice::AllGpus,
            ("cuda", Some(Some(ordinals))) => DeviceChoice::Gpus(ordinals.to_vec()),
            ("sim", Some(Some(&[count]))) => DeviceChoice::Simulated(count),
            _ => return Err(invalid(text)),
        };
        choice.checked().map_err(|_| invalid(text))
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            DeviceChoice::Auto => f.write_str("auto"),
            DeviceChoice::Cpu => f.write_str("cpu"),
            DeviceChoice::AllGpus => f.write_str("cuda"),
            DeviceChoice::Gpus(ordinals) => {
                let ordinals: Vec<_> = ordinals.iter().map(usize::to_string).collect();
                write!(f, "cuda:{}", ordinals.join(","))
            }
            DeviceChoice::Simulated(count) => write!(f, "sim:{count}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_spaces_do_not_matter() {
        assert_eq!("CUDA : 0, 2".parse(), Ok(DeviceChoice::Gpus(vec![0, 2])));
        assert_eq!("Sim: 4".parse(), Ok(DeviceChoice::Simulated(4)));
        assert_eq!("".parse(), Ok(DeviceChoice::Auto));
    }

    #[test]
    fn a_choice_prints_as_it_parses() {
        for text in ["auto", "cpu", "cuda", "cuda:2,0,2", "sim:64"] {
            assert_eq!(text.parse::<DeviceChoice>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_bad_choice_is_quoted_in_the_error() {
        for text in
            ["gpu", "sim", "sim:0", "sim:65", "sim:2,2", "cuda:", "cuda:-1", "cuda:0,,1", "cpu:2"]
        {
            let error = text.parse::<DeviceChoice>().unwrap_err().to_string();
            assert!(error.starts_with(&format!("{text} is not one of")));
        }
    }
}

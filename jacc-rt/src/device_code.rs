//! The code that the device pass embedded in each crate of the program.

use std::sync::LazyLock;

use foldhash::HashMap;

/// What the device pass made of one crate, or why there was no pass.
pub type CrateCode = Result<&'static [KernelCode], &'static str>;

/// One instantiation of one loop, compiled.
#[derive(Debug)]
pub struct KernelCode {
    /// Its `Kernel::key`.
    pub key: u64,
    /// The name of the entry in `ptx`.
    pub entry: &'static str,
    /// A whole PTX module.
    pub ptx: &'static str,
    /// The size of its `Parameters`.
    pub parameter_size: usize,
    /// Whether it computes the bits that the host would: it has no math function of jacc's own, and
    /// no float arithmetic under `fast_math`.
    pub portable: bool,
    /// How many instructions a thread has, with a call of a math function as one.
    pub instructions: usize,
    /// How many loops it has, with those that walk its iterations.
    pub loops: usize,
    /// The ways in which it can fail. It records a failure as a position in this list, from 1.
    pub failures: &'static [Failure],
    /// A module that runs one iteration whose accesses are in bounds, for `weave` to read.
    pub point: Option<&'static str>,
    /// Where in its `Parameters` the results that a thread starts from are.
    pub seed_offset: usize,
    /// Its form for the CPU's vectors, if that is likely to beat rustc's code.
    pub lockstep: Option<Lockstep>,
}

/// Code for x86-64 with AVX2 and FMA that runs neighbouring iterations in the lanes of vectors.
#[derive(Debug)]
pub struct Lockstep {
    /// How many it runs at once.
    pub lanes: usize,
    /// Given the `Parameters`, results for each lane, a point and a count, it runs so many
    /// iterations from that point, along the last level or, if it is crosswise, the one before.
    /// They must be independent, and in bounds.
    ///
    /// It returns how many it has run. If that is fewer, the next would panic, and has had no effect.
    pub row: unsafe extern "C" fn(*const u8, *mut u8, i64, i64, i64, i64) -> i64,
}

/// A panic that a kernel can raise.
#[derive(Debug)]
pub struct Failure {
    /// What a kernel records for it. Never 0.
    pub id: u64,
    /// The message.
    pub message: &'static [Piece],
    /// `file:line:column`, or empty.
    pub location: &'static str,
    /// Whether it is the bounds check of an access that the launch analyses.
    pub analysed: bool,
}

/// Part of a panic message. Each but `Text` shows the next of the values that the kernel recorded.
#[derive(Debug)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Piece {
    Text(&'static str),
    Unsigned,
    Signed,
    Bool,
    Char,
    F32(FloatStyle),
    F64(FloatStyle),
}

/// How a float is shown.
#[derive(Clone, Copy, Debug)]
pub enum FloatStyle {
    /// `{}`.
    Display,
    /// `{:?}`.
    Debug,
    /// `{:.N}`.
    Decimals(usize),
}

/// Where a kernel records its first failure. The device pass writes code for this layout.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct FailureRecord {
    pub failure: u64,
    pub values: [u64; 7],
}

impl KernelCode {
    /// Whether it may fail, if the launch has or has not proved that all accesses are `in_bounds`.
    pub(crate) fn can_fail(&self, in_bounds: bool) -> bool {
        self.failures.iter().any(|failure| !(failure.analysed && in_bounds))
    }

    /// Whether a form without its bounds checks may run, given the same.
    pub(crate) fn can_skip_checks(&self, in_bounds: bool) -> bool {
        in_bounds || self.failures.iter().all(|failure| !failure.analysed)
    }
}

impl Failure {
    /// The panic's message.
    pub(crate) fn message(&self, record: &FailureRecord) -> String {
        fn float(value: impl std::fmt::Debug + std::fmt::Display, style: FloatStyle) -> String {
            match style {
                FloatStyle::Display => format!("{value}"),
                FloatStyle::Debug => format!("{value:?}"),
                FloatStyle::Decimals(decimals) => format!("{value:.decimals$}"),
            }
        }
        let mut values = record.values.into_iter();
        let mut next = || values.next().unwrap_or_default();
        let show = |piece: &Piece| match *piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Unsigned => next().to_string(),
            Piece::Signed => (next() as i64).to_string(),
            Piece::Bool => (next() != 0).to_string(),
            Piece::Char => char::from_u32(next() as u32).unwrap_or_default().to_string(),
            Piece::F32(style) => float(f32::from_bits(next() as u32), style),
            Piece::F64(style) => float(f64::from_bits(next()), style),
        };
        self.message.iter().map(show).collect()
    }
}

/// One element for each crate that has an annotated loop.
#[linkme::distributed_slice]
pub static JACC_DEVICE_CODE: [CrateCode];

/// Finds a kernel's code.
pub fn get(key: u64) -> Option<&'static KernelCode> {
    // A library's generic loop is compiled in whichever crate instantiates it.
    static BY_KEY: LazyLock<HashMap<u64, &KernelCode>> = LazyLock::new(|| {
        let kernels = JACC_DEVICE_CODE.iter().flatten().copied().flatten();
        kernels.map(|kernel| (kernel.key, kernel)).collect()
    });
    BY_KEY.get(&key).copied()
}

/// The same, or else says why there is none.
pub fn find(key: u64) -> Result<&'static KernelCode, String> {
    get(key).ok_or_else(|| match JACC_DEVICE_CODE.iter().find_map(|code| code.err()) {
        Some(reason) => format!("it was built without GPU code, because {reason}"),
        None => "it is generic or `#[inline]`, and the crate that calls it has no GPU code: \
                 add `jacc::device_code!();` to that crate"
            .to_owned(),
    })
}

//! What the name of a method suggests, where its signature cannot be seen.

use proc_macro2::Ident;

const NUMERIC: &str = "abs abs_diff acos asin atan atan2 cbrt ceil clamp copysign cos cosh count_ones div_ceil div_euclid \
    exp exp2 exp_m1 floor fract hypot is_finite is_nan leading_zeros ln ln_1p log log10 log2 max min mul_add pow powf powi \
    recip rem_euclid round signum sin sin_cos sinh sqrt tan tanh to_bits to_degrees to_radians trailing_zeros trunc";

const SLICE_READERS: &str = "as_ptr as_slice binary_search chunks chunks_exact clone contains first get is_empty iter last len \
    partition_point split_at to_vec windows";

const SLICE_WRITERS: &str = "chunks_exact_mut chunks_mut clone_from_slice copy_from_slice copy_within fill fill_with \
    first_mut get_mut iter_mut last_mut reverse rotate_left rotate_right select_nth_unstable select_nth_unstable_by \
    sort_unstable sort_unstable_by sort_unstable_by_key split_at_mut swap swap_with_slice";

/// Each is a whole name, or the start of one.
const CHANGERS: &str = "advance clone_from copy_from copy_within draw fill gen insert next pop push random replace reverse \
    sample select_nth set sort step swap take update";

fn is_among(names: &str, method: &Ident) -> bool {
    names.split(' ').any(|name| method == name)
}

/// Whether it is one of the numbers' own.
pub fn is_numeric(method: &Ident) -> bool {
    let name = method.to_string();
    is_among(NUMERIC, method)
        || ["checked_", "saturating_", "wrapping_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether it is one with which a slice cannot be changed.
pub fn reads_a_slice(method: &Ident) -> bool {
    is_among(SLICE_READERS, method)
}

/// Whether it is known to leave its receiver alone.
pub fn only_reads(method: &Ident) -> bool {
    is_numeric(method) || reads_a_slice(method)
}

/// Whether an array has it only because a slice does.
pub fn is_of_slices(method: &Ident) -> bool {
    (is_among(SLICE_READERS, method) && method != "clone") || is_among(SLICE_WRITERS, method)
}

/// Whether it is likely to take `&mut self`.
pub fn suggests_a_change(method: &Ident) -> bool {
    let name = method.to_string();
    let name = name.trim_start_matches("r#");
    let starts_with = |word| {
        name.strip_prefix(word).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('_'))
    };
    CHANGERS.split(' ').any(starts_with) || name.contains("_mut") || name.ends_with("_assign")
}

//! The attributes, and the array that stays on the devices.

/// Runs a `for` loop in parallel; on a function, each of its outermost `for` loops.
///
/// Takes the clauses `reduction(operator: variables)` and `collapse(n)`, and those of [`data`].
/// The tuning clauses are `gang`, `worker`, `vector`, `num_gangs(n)`, `num_workers(n)`,
/// `vector_length(n)`, `tile(a, b)` and `fast_math`.
/// On a statement, it needs an `acc` attribute on the function around it.
///
/// ```
/// use jacc::acc;
///
/// #[acc::parallel]
/// fn dot(x: &[f64], y: &[f64]) -> f64 {
///     let mut sum = 0.0;
///     for i in 0..x.len() {
///         sum += x[i] * y[i];
///     }
///     sum
/// }
///
/// assert_eq!(dot(&[1.0, 2.0], &[3.0, 4.0]), 11.0);
/// ```
pub use jacc_macros::parallel;

/// Keeps arrays on the devices throughout a function, a block or a loop.
///
/// Takes the clauses `copy`, `copyin`, `copyout` and `create`. They affect speed and not results,
/// except that a `create` array's contents are unspecified afterwards.
///
/// ```
/// use jacc::acc;
///
/// #[acc::data(copy(x))]
/// fn halve(x: &mut [f32], times: usize) {
///     for _ in 0..times {
///         #[acc::parallel]
///         for i in 0..x.len() {
///             x[i] /= 2.0;
///         }
///     }
/// }
///
/// let mut x = [8.0, 16.0];
/// halve(&mut x, 3);
/// assert_eq!(x, [1.0, 2.0]);
/// ```
pub use jacc_macros::data;

/// Lets the statements in a function, an `impl`, a trait or a `mod` carry `acc` attributes.
///
/// Stable Rust accepts an attribute macro only on an item. Any other `acc` attribute on a function
/// does this too.
pub use jacc_macros::offload;

/// Runs a `for` loop in order: on the host if it is outermost, or else within each iteration of
/// the parallel loop around it.
pub use jacc_macros::seq;

pub use jacc_rt::Array;

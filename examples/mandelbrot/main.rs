//! Draws the Mandelbrot set: `cargo run --release --example mandelbrot [width] [picture.png]`.
//!
//! A sample of the pixels must match a plain loop's, and the set must have its known area.

#[path = "../common/cli.rs"]
mod cli;
mod fractal;
#[path = "../common/picture.rs"]
mod picture;

use std::process::ExitCode;
use std::time::Instant;

use cli::{Arguments, check, check_all};
use fractal::{INSIDE, View, render};
use picture::Picture;

/// The published estimates, from counting pixels, agree to these places.
const AREA: f64 = 1.5066;

/// About this many pixels are worked out again on the host.
const SAMPLE: usize = 50_000;

fn main() -> ExitCode {
    cli::main("[width] [picture.png]    (default: 1600, in the temporary directory)", run)
}

fn run(mut arguments: Arguments) -> Result<(), String> {
    let view = View::new(arguments.number("width", 1600, 16..=32_768)?);
    let path = arguments.take();
    arguments.finish()?;
    let picture = Picture::create(path)?;

    println!("Mandelbrot set of {}x{} on {}", view.width, view.height, jacc::devices().join(", "));
    let mut pixels = vec![INSIDE; view.width * view.height];
    let started = Instant::now();
    render(view, &mut pixels);
    let seconds = started.elapsed().as_secs_f64();

    verify(view, &pixels)?;
    println!("{:.2} million pixels/s, in {seconds:.3} s", pixels.len() as f64 / seconds / 1e6);
    picture.write(&pixels, view.width)
}

fn verify(view: View, pixels: &[[u8; 3]]) -> Result<(), String> {
    let sample = pixels.iter().enumerate().step_by((pixels.len() / SAMPLE) | 1);
    let errors = sample.flat_map(|(at, &found)| {
        let plain = view.colour(at % view.width, at / view.width);
        found.into_iter().zip(plain).map(|(a, b)| f64::from(a.abs_diff(b)))
    });
    check_all("colours, against a plain loop", errors, 0.0)?;

    // Points that escape after the last iteration count too, and each pixel is a single point.
    let inside = pixels.iter().filter(|&&pixel| pixel == INSIDE).count();
    let area = inside as f64 * view.pixel_size.powi(2);
    check("area", area - AREA, 0.01 + 2.0 * view.pixel_size)
}

//! The Mandelbrot set, a pixel at a time.

use jacc::acc;

/// The colour of the set, which no point outside it has.
pub const INSIDE: [u8; 3] = [0; 3];

const MAX_ITERATIONS: u32 = 1000;

/// Square pixels over a part of the complex plane that holds the whole set.
#[derive(Clone, Copy)]
pub struct View {
    pub width: usize,
    pub height: usize,
    pub pixel_size: f64,
}

impl View {
    pub fn new(width: usize) -> Self {
        View { width, height: width * 3 / 4, pixel_size: 3.2 / width as f64 }
    }

    pub fn colour(&self, x: usize, y: usize) -> [u8; 3] {
        let re = (x as f64 + 0.5) * self.pixel_size - 2.3;
        let im = (y as f64 + 0.5 - self.height as f64 / 2.0) * self.pixel_size;
        escape_time(re, im).map_or(INSIDE, shade)
    }
}

#[acc::parallel(present(pixels))]
pub fn render(view: View, pixels: &mut [[u8; 3]]) {
    for (y, row) in pixels.chunks_mut(view.width).enumerate() {
        for (x, pixel) in row.iter_mut().enumerate() {
            *pixel = view.colour(x, y);
        }
    }
}

/// How many times z ← z² + c takes to leave the disc of radius 2, if it does.
fn escape_time(re: f64, im: f64) -> Option<u32> {
    let (mut x, mut y) = (0.0, 0.0);
    (0..MAX_ITERATIONS).find(|_| {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        x * x + y * y > 4.0
    })
}

/// From dark blue far from the set, to pale yellow at its edge.
fn shade(iterations: u32) -> [u8; 3] {
    let near = iterations as f32 / (iterations as f32 + 16.0);
    [255.0 * near * near.sqrt(), 240.0 * near, 70.0 + 90.0 * near].map(|level| level as u8)
}

//! Writes an example's picture as a PNG.

use std::ffi::OsString;
use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;

/// A file that awaits its picture. Opening it first finds a bad path before the work is done.
pub struct Picture {
    path: PathBuf,
    file: File,
}

impl Picture {
    /// Creates the file, by default in the system's temporary directory.
    pub fn create(path: Option<OsString>) -> Result<Self, String> {
        let default = || std::env::temp_dir().join(concat!(env!("CARGO_CRATE_NAME"), ".png"));
        let path = path.map_or_else(default, PathBuf::from);
        match File::create(&path) {
            Ok(file) => Ok(Picture { path, file }),
            Err(error) => Err(format!("cannot create `{}`: {error}", path.display())),
        }
    }

    /// Writes red, green and blue `pixels` in rows of `width`, and says where they are.
    pub fn write(self, pixels: &[[u8; 3]], width: usize) -> Result<(), String> {
        let height = pixels.len() / width;
        let mut encoder = png::Encoder::new(BufWriter::new(self.file), width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(pixels.as_flattened())?;
            writer.finish()
        });
        written.map_err(|error| format!("cannot write `{}`: {error}", self.path.display()))?;
        println!("the picture is in {}", self.path.display());
        Ok(())
    }
}

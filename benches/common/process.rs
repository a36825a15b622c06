//! A process picks its devices once, so a benchmark starts itself again for each.

use std::process::Command;

/// This program again, with its arguments, on these devices. It sees only the first GPU.
pub fn this_program_on(devices: &str) -> std::io::Result<Command> {
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or("0".into());
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(std::env::args().skip(1))
        .envs([("JACC_DEVICES", devices), ("JACC_STRICT", "1")])
        .env("CUDA_VISIBLE_DEVICES", visible.split(',').take(1).collect::<String>());
    Ok(command)
}

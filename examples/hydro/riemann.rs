//! The exact solution of Riemann's problem: two uniform states of an ideal gas, side by side.

use super::gas::{GAMMA, State};

/// A wave runs into each state. Between the waves, the pressure and the velocity are uniform.
pub struct Riemann {
    left: State,
    right: State,
    pressure: f64,
    velocity: f64,
}

impl Riemann {
    /// The states must not part so fast as to leave a vacuum.
    pub fn solve(left: State, right: State) -> Self {
        let behind = |pressure| {
            [behind_wave(left, pressure), mirrored(behind_wave(mirrored(right), pressure))]
        };
        // Too low a pressure leaves the left gas running into the right.
        let too_low = |pressure| {
            let [left, right] = behind(pressure);
            left.velocity > right.velocity
        };
        let (mut low, mut high) = (0.0, left.pressure.max(right.pressure));
        while too_low(high) {
            high *= 2.0;
        }
        for _ in 0..100 {
            let middle = 0.5 * (low + high);
            if too_low(middle) { low = middle } else { high = middle }
        }
        Riemann { left, right, pressure: high, velocity: behind(high)[0].velocity }
    }

    /// The state at the distance `speed * t` from where the two met, at any time `t`.
    pub fn at(&self, speed: f64) -> State {
        if speed < self.velocity {
            left_of_contact(self.left, self.pressure, speed)
        } else {
            mirrored(left_of_contact(mirrored(self.right), self.pressure, -speed))
        }
    }
}

fn mirrored(state: State) -> State {
    State { velocity: -state.velocity, ..state }
}

/// What a wave leaves behind as it runs leftwards into `ahead`, and takes it to `pressure`.
fn behind_wave(ahead: State, pressure: f64) -> State {
    let ratio = pressure / ahead.pressure;
    if ratio > 1.0 {
        // A shock, by the Rankine-Hugoniot conditions.
        let weight = (GAMMA - 1.0) / (GAMMA + 1.0);
        let density = ahead.density * (ratio + weight) / (weight * ratio + 1.0);
        let jump = ((pressure - ahead.pressure) * (1.0 / ahead.density - 1.0 / density)).sqrt();
        State { density, velocity: ahead.velocity - jump, pressure }
    } else {
        // A rarefaction, which keeps the entropy and a Riemann invariant.
        let density = ahead.density * ratio.powf(1.0 / GAMMA);
        let slowing = ahead.sound_speed() * (1.0 - ratio.powf((GAMMA - 1.0) / (2.0 * GAMMA)));
        State { density, velocity: ahead.velocity + 2.0 * slowing / (GAMMA - 1.0), pressure }
    }
}

/// The state that travels at `speed`, on either side of that wave or within it.
fn left_of_contact(ahead: State, pressure: f64, speed: f64) -> State {
    let behind = behind_wave(ahead, pressure);
    if pressure > ahead.pressure {
        let momentum_jump = behind.density * behind.velocity - ahead.density * ahead.velocity;
        let shock_speed = momentum_jump / (behind.density - ahead.density);
        return if speed < shock_speed { ahead } else { behind };
    }
    // Within the fan, sound that runs leftwards travels at `speed`.
    let sound =
        (2.0 * ahead.sound_speed() + (GAMMA - 1.0) * (ahead.velocity - speed)) / (GAMMA + 1.0);
    let sound = sound.min(ahead.sound_speed()).max(behind.sound_speed());
    let ratio = (sound / ahead.sound_speed()).powf(2.0 * GAMMA / (GAMMA - 1.0));
    behind_wave(ahead, ahead.pressure * ratio)
}

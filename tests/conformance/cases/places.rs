//! Fields, methods, and indices behind closures and functions.

use conform::conform;
use jacc::acc;

use crate::numbers;

#[derive(Clone, Copy, Debug)]
struct Particle {
    position: [f64; 2],
    velocity: f64,
    age: u8,
}

impl Particle {
    fn drift(&mut self, dt: f64) {
        self.position[0] += self.velocity * dt;
    }

    fn next_age(&mut self) -> u8 {
        self.age += 1;
        self.age
    }

    fn energy(&self) -> f64 {
        self.velocity * self.velocity
    }
}

fn particles(count: usize) -> Vec<Particle> {
    numbers::<f64>(count)
        .into_iter()
        .map(|x| Particle { position: [x, 1.0], velocity: 2.0, age: 0 })
        .collect()
}

#[conform]
fn one_field_from_all_elements_into_another() -> Vec<Particle> {
    let mut p = particles(37);
    let neighbours: Vec<usize> = (0..37).map(|i| i * 5 % 37).collect();
    #[acc::data(copy(p))]
    for _ in 0..2 {
        #[acc::parallel]
        for i in 0..p.len() {
            for j in 0..p.len() {
                p[i].velocity += p[j].position[0] - p[i].position[0];
            }
        }
        #[acc::parallel]
        for i in 0..p.len() {
            let mut pull = p[neighbours[i]].position[1];
            for other in &p {
                pull += other.position[0];
            }
            let last = &p[36];
            pull -= last.position[1];
            p[i].velocity += pull;
        }
        #[acc::parallel]
        for i in 0..p.len() {
            p[i].drift(0.5);
        }
    }
    p
}

#[conform]
fn methods_that_read_or_change_an_element() -> (Vec<Particle>, Vec<f64>) {
    let (mut p, mut out) = (particles(40), vec![0.0; 40]);
    #[acc::parallel]
    for i in 0..40 {
        out[i] = f64::from(p[i].next_age());
    }
    #[acc::parallel]
    for i in 0..40 {
        out[i] += p[39 - i].energy() + p[0].energy();
    }
    #[acc::parallel]
    for particle in &mut p {
        particle.drift(particle.energy());
    }
    (p, out)
}

#[conform]
fn indices_behind_closures() -> (Vec<i64>, f64) {
    let (width, height) = (13, 11);
    let (u, mut next) = (numbers::<i64>(width * height), vec![0; width * height]);
    let at = |x, y| y * width + x;
    let value = |x: usize, y: usize| u[at(x, y)];
    #[acc::parallel]
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            next[at(x, y)] = value(x - 1, y) + value(x, y + 1) + u[at(0, 0)];
        }
    }
    #[acc::parallel]
    for y in 0..height {
        let own = |x| y * width + x;
        let read = |x| u[own(x)];
        for x in 0..width {
            next[own(x)] += read(x);
        }
    }
    // Only the call outside the loop says that the parameter is an `f32`.
    let (third, mut sum) = (|x| x / 3.0, 0.0);
    let _: f32 = third(1.0f32);
    #[acc::parallel]
    for _ in 0..1 {
        sum += third(1.0) as f64;
    }
    (next, sum)
}

#[conform]
fn a_closure_keeps_what_it_captured() -> Vec<i32> {
    let (x, mut out, mut shift) = (numbers::<i32>(50), vec![0; 20], 3);
    let moved = move |i: usize| i + shift;
    shift += 10;
    let stride = 2;
    let shadowed = move |i: usize| i * stride;
    let stride = 1;
    #[acc::parallel]
    for i in 0..20 {
        out[i * stride] = x[moved(i)] + x[shadowed(i)] * shift as i32;
    }
    out
}

#[conform]
fn indices_behind_nested_functions() -> Vec<f32> {
    const WIDTH: usize = 12;
    fn at(x: usize, y: usize) -> usize {
        debug_assert!(x < WIDTH);
        y * WIDTH + x
    }
    fn around(x: usize) -> (usize, usize) {
        (x - 1, x + 1)
    }
    fn difference(u: &[f32], x: usize, y: usize) -> f32 {
        if x == 5 {
            return 0.0;
        }
        let (left, right) = around(x);
        u[at(right, y)] - u[at(left, y)]
    }
    fn store(out: &mut [f32], x: usize, y: usize, value: f32) {
        out[at(x, y)] = value;
    }
    let (u, mut out) = (numbers::<f32>(WIDTH * 9), vec![0.0; WIDTH * 9]);
    #[acc::parallel]
    for x in 0..9 {
        for y in 1..WIDTH - 1 {
            store(&mut out, y, x, difference(&u, y, x));
        }
    }
    out
}

#[acc::offload]
mod heat {
    use jacc::acc;

    pub struct Grid {
        pub width: usize,
        pub cells: Vec<i64>,
    }

    impl Grid {
        fn at(&self, x: usize, y: usize) -> usize {
            Self::flat(self.width, x, y)
        }

        fn flat(width: usize, x: usize, y: usize) -> usize {
            y * width + x
        }

        fn get(&self, x: usize, y: usize) -> i64 {
            self.cells[self.at(x, y)]
        }

        fn set(&mut self, x: usize, y: usize, value: i64) {
            let at = self.at(x, y);
            self.cells[at] = value;
        }
    }

    pub struct Plate {
        pub old: Grid,
        pub new: Grid,
    }

    impl Plate {
        #[acc::data(copy(self.old.cells, self.new.cells))]
        pub fn run(&mut self, height: usize) {
            for _ in 0..3 {
                #[acc::parallel]
                for y in 1..height - 1 {
                    for x in 1..self.old.width - 1 {
                        self.new.set(x, y, self.old.get(x - 1, y) + self.old.get(x, y + 1));
                    }
                }
                std::mem::swap(&mut self.old.cells, &mut self.new.cells);
                self.old.set(0, 1, self.old.get(1, 1));
            }
        }
    }

    #[acc::parallel]
    pub fn negate(grid: &mut Grid, height: usize) {
        for y in 0..height {
            for x in 0..grid.width {
                grid.set(x, y, -grid.get(x, y));
            }
        }
    }
}

#[test]
fn indices_behind_methods() {
    let (width, height) = (11, 14);
    let grid = || heat::Grid { width, cells: numbers(width * height) };
    let (mut old, mut new) = (grid().cells, grid().cells);
    for _ in 0..3 {
        for at in (1..height - 1).flat_map(|y| (1..width - 1).map(move |x| y * width + x)) {
            new[at] = old[at - 1] + old[at + width];
        }
        std::mem::swap(&mut old, &mut new);
        old[width] = old[width + 1];
    }
    let mut plate = heat::Plate { old: grid(), new: grid() };
    plate.run(height);
    heat::negate(&mut plate.old, height);
    assert_eq!(plate.old.cells, old.iter().map(|cell| -cell).collect::<Vec<_>>());
}

#[conform]
fn a_small_value_with_its_own_index() -> Vec<i32> {
    #[derive(Clone, Copy)]
    struct Mirrored([i32; 4]);
    impl std::ops::Index<usize> for Mirrored {
        type Output = i32;
        fn index(&self, i: usize) -> &i32 {
            &self.0[3 - i % 4]
        }
    }
    let (value, mut out) = (&Mirrored([1, 2, 3, 4]), vec![0; 30]);
    #[acc::parallel]
    for i in 0..30 {
        out[i] = value[i];
    }
    out
}

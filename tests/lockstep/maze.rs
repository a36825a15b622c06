//! Generates loop bodies of tangled control flow, in which some tests are alike in all iterations.

use fastrand::Rng;

const FLOATS: [&str; 3] = ["a", "b", "c"];
const WHOLES: [&str; 2] = ["u", "v"];
const MAX_DEPTH: usize = 3;

/// A function of the type that `harness::compare` takes. Each `ACC` stands for its attribute.
pub fn function(seed: u64) -> String {
    let mut maze = Maze { rng: Rng::with_seed(seed), loops: Vec::new(), labels: 0 };
    let float = maze.pick(&["f32", "f64"]);
    let check = maze.pick(&["", "", "", "assert!(x[i] > -0.97 || p < 5);"]);
    let body = maze.block(0, 4..7);
    format!(
        "ACC pub fn run(x: &[{float}], y: &mut [{float}], z: &mut [{float}], p: usize, q: {float}) -> u32 {{
            const TABLE: [{float}; 4] = [0.5, -0.25, 0.75, 0.125];
            let (n, mut total) = (y.len(), 0u32);
            'iteration: for i in 0..n {{
                {check}
                let (mut a, mut b, mut c): ({float}, {float}, {float}) = (x[i], x[i + 1], q);
                let (mut u, mut v) = (x[i].to_bits() as u32 >> 3, p as u32);
                let mut own = [q; 4];
                {body}
                y[i] += a + b * c;
                total ^= u.wrapping_mul(v | 1);
            }}
            total
        }}"
    )
}

struct Maze {
    rng: Rng,
    /// The number of each loop that is open, and whether its counter is below `p`.
    loops: Vec<(usize, bool)>,
    labels: usize,
}

impl Maze {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn block(&mut self, depth: usize, count: std::ops::Range<usize>) -> String {
        (0..self.rng.usize(count)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let (float, whole) = (self.pick(&FLOATS), self.pick(&WHOLES));
        match self.rng.u32(..if depth < MAX_DEPTH { 30 } else { 17 }) {
            0..=8 => format!("{float} = {};", self.float(2)),
            9..=11 => format!("{whole} = {};", self.whole()),
            12 => format!(
                "{} = {float};",
                self.pick(&["y[i]", "y[i]", "z[i]", "own[u as usize % 4]"])
            ),
            13..=16 => format!("if {} {{ {} }}", self.test(), self.jump()),
            17..=19 => format!("if {} {{ {} }}", self.test(), self.block(depth + 1, 1..3)),
            20..=22 => {
                let [then, otherwise] = [(); 2].map(|()| self.block(depth + 1, 1..3));
                format!("if {} {{ {then} }} else {{ {otherwise} }}", self.test())
            }
            23 => {
                let [a, b, c] = [(); 3].map(|()| self.block(depth + 1, 1..2));
                format!(
                    "match {whole} & 7 {{ 0 => {{ {a} }} 3 | 5 => {{ {b} }} 6 => {{ {c} }} _ => {{}} }}"
                )
            }
            _ => self.repetition(depth),
        }
    }

    fn repetition(&mut self, depth: usize) -> String {
        self.labels += 1;
        let (label, kind) = (self.labels, self.rng.u32(..4));
        let test = self.test();
        self.loops.push((label, kind < 2));
        let body = self.block(depth + 1, 2..4);
        self.loops.pop();
        match kind {
            0 | 1 => format!("'l{label}: for k{label} in 0..p {{ {body} }}"),
            2 => format!("'l{label}: for k{label} in 0..u & 7 {{ {body} }}"),
            _ => format!(
                "let mut k{label} = 0; 'l{label}: while k{label} < 9 && {test} {{ k{label} += 1; {body} }}"
            ),
        }
    }

    fn jump(&mut self) -> String {
        match self.rng.choice(&self.loops).copied() {
            Some((label, _)) if self.rng.u32(..8) > 0 => {
                format!("{} 'l{label};", self.pick(&["break", "continue"]))
            }
            _ if self.rng.bool() => "continue 'iteration;".into(),
            _ => "c = -c;".into(),
        }
    }

    fn test(&mut self) -> String {
        match (self.rng.u32(..8), self.loops.last()) {
            (0, _) => self.pick(&["p % 2 == 0", "q > 0.0", "p > 3"]).into(),
            (1, Some((label, _))) => format!("k{label} % 2 == 1"),
            (2, _) => {
                self.pick(&["i < 5", "i + 3 >= n", "i & 2 == 0", "u & 4 == 0", "u < v"]).into()
            }
            _ => format!("{} < {}", self.pick(&FLOATS), self.float(1)),
        }
    }

    fn float(&mut self, depth: usize) -> String {
        if depth > 0 {
            let [a, b] = [(); 2].map(|()| self.float(depth - 1));
            return match self.rng.u32(..8) {
                0 | 1 => format!("({a} + {b})"),
                2 | 3 => format!("({a} * 0.5 - {b})"),
                4 | 5 => format!("({a} * {b})"),
                6 => format!("({a} / (1.5 + {b}.abs()))"),
                _ => format!("{a}.abs().sqrt().mul_add(0.5, {b})"),
            };
        }
        match (self.rng.u32(..40), self.loops.iter().rfind(|it| it.1).copied()) {
            (0..=5, Some((label, _))) => format!("x[{}k{label}]", self.pick(&["", "i + "])),
            (6..=11, _) => self.pick(&["q", "x[i]", "x[i + 2]", "x[0]", "y[i]"]).into(),
            (13..=15, _) => self
                .pick(&[
                    "x[(i + p) % n]",
                    "x[(i + 1).min(n - 1)]",
                    "x[i.saturating_sub(p)]",
                    "x[if i == 0 { n } else { i - 1 }]",
                    "x[if x[i] < q { i } else { i + p }]",
                    "x[i / (p + 1)]",
                    "x[(i as i32 + 2) as usize]",
                ])
                .into(),
            (12, _) => self
                .pick(&["x[2 * i]", "x[n - i]", "TABLE[u as usize % 4]", "own[v as usize % 4]"])
                .into(),
            _ => self.pick(&FLOATS).into(),
        }
    }

    fn whole(&mut self) -> &'static str {
        self.pick(&[
            "u.wrapping_mul(5) ^ v",
            "u.wrapping_add(i as u32)",
            "v.wrapping_add(1)",
            "u.rotate_left(7)",
            "u.min(v) + u.leading_zeros() % 2",
            "p as u32",
            "u32::from(a < b) | u << 1",
            "u.checked_div(v & 3).unwrap_or(9)",
        ])
    }
}

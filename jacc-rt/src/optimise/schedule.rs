//! What the optimiser makes of a program, and its text form.

use std::fmt;
use std::sync::Arc;

use super::circles::Circle;

use crate::fusion::tables::Table;
use crate::fusion::{Manner, Recipe};
use crate::report::{Note, Rule};
use crate::sets::IndexSet;
use crate::site::Analysis;

/// It names loops and arrays by their numbers in the program.
#[derive(Default)]
pub struct Schedule {
    pub steps: Vec<Step>,
    /// The spare loops that go on waiting.
    pub spare: Vec<usize>,
    pub dead: Vec<usize>,
    /// What is to be reported of each loop, besides what follows from the above.
    pub notes: Vec<(usize, Note)>,
}

pub enum Step {
    Single(Single),
    Fused(Box<Fusion>),
}

/// One loop.
#[derive(Clone)]
pub struct Single {
    pub number: usize,
    /// What may stand in for it.
    pub exchange: Option<Exchange>,
}

/// A copy whose source nothing reads again, so that the two arrays can trade their memory.
#[derive(Clone)]
pub struct Exchange {
    pub from: usize,
    pub to: usize,
    pub words: IndexSet,
}

/// Loops that may run as one kernel. They are right one by one too.
pub struct Fusion {
    pub members: Vec<Single>,
    pub recipe: Arc<Recipe>,
    /// By field.
    pub arrays: Vec<usize>,
    pub views: Vec<View>,
    /// That of a loop with those views, for the planner.
    pub analysis: Analysis,
    /// The members that go on waiting as spares, since what they write is not stored.
    pub spare: Vec<usize>,
    /// How much less it moves through memory than its members do.
    pub saved_bytes: f64,
    /// A hash of the kernels and the recipe.
    pub fingerprint: u64,

    /// For a stencil on the CPU. Its members' other exchanges are copies there.
    pub circles: Vec<Circle>,
    /// For that too.
    pub tables: Vec<Table>,
}

pub struct View {
    pub array: usize,
    /// What the kernel stores there.
    pub written: IndexSet,
    /// Whether that is a second buffer, which the array takes over afterwards.
    pub is_shadow: bool,
}

impl Schedule {
    /// Whether it does less than the loops as written.
    pub fn gains(&self) -> bool {
        let is_plain = |step: &Step| matches!(step, Step::Single(Single { exchange: None, .. }));
        !self.dead.is_empty() || !self.steps.iter().all(is_plain)
    }
}

impl Step {
    pub fn members(&self) -> &[Single] {
        match self {
            Step::Single(single) => std::slice::from_ref(single),
            Step::Fused(fusion) => &fusion.members,
        }
    }
}

impl Fusion {
    /// The arrays that live only within the kernel.
    pub fn locals(&self) -> impl Iterator<Item = usize> {
        let is_local = |array: &usize| self.views.iter().all(|view| view.array != *array);
        self.arrays.iter().copied().filter(is_local)
    }

    /// That of one of its arrays.
    pub fn field(&self, array: usize) -> usize {
        self.arrays.iter().position(|&it| it == array).expect("a member uses it")
    }

    pub fn rule(&self) -> Rule {
        match self.recipe.manner {
            Manner::Pointwise => Rule::Fused,
            Manner::Stencil => Rule::Blocked,
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let single =
            |it: &Single| format!("{}{}", it.number, it.exchange.as_ref().map_or("", |_| "x"));
        let step = |step: &Step| match step {
            Step::Single(it) => single(it),
            Step::Fused(fusion) => {
                let members: Vec<_> = fusion.members.iter().map(single).collect();
                let locals: String = fusion.locals().map(|array| format!(" -a{array}")).collect();
                format!("{}({}{locals})", fusion.rule().name(), members.join(" "))
            }
        };
        write!(f, "{}", self.steps.iter().map(step).collect::<Vec<_>>().join("; "))
    }
}

//! Runs a stencil's members on the CPU, in place and a tile at a time, so that they share the cache.
//!
//! Each member's tiles lag behind those of the members that it depends on. A thread takes a band of
//! the first axis, less a wedge at each border that grows with the lag. The wedges run afterwards.

use std::iter::once;

use jacc_kernels::{Extent, RawView, Worker};

use super::boxes::{Block, common, for_each_tile};
use super::tables::{Ring, Table};
use super::{Fused, Margin, Recipe, host};
use crate::backend::{cpu, crew};
use crate::erased::Results;

/// A tile should fit in about what a core has of cache to itself, and must in its share of the last level.
const OWN_CACHE_BYTES: f64 = 1e6;
const SHARED_CACHE_BYTES: f64 = 4e6;
/// A call of a kernel for this many points dwarfs the cost of making it.
const CALL_POINTS: i64 = 4096;
/// So does a row of this many.
const ROW_POINTS: i64 = 512;
/// A pass that goes further than this gains nothing more.
const MOST_MARGIN: i64 = 15;

/// Whether a tile of the recipe, whose arrays have so many `bytes`, can stay in the cache.
pub fn suits(recipe: &Recipe, bytes: f64) -> bool {
    let (space, margins) =
        (&recipe.space, Vec::from_iter((0..recipe.space.len()).map(|axis| recipe.margin(axis))));
    let fits = || {
        fitting_width(space, &margins, bytes, SHARED_CACHE_BYTES) >= least_width(space, &margins)
    };
    margins.iter().all(|&margin| margin <= MOST_MARGIN) && (margins.len() == 1 || fits())
}

/// How wide a tile can be along the second axis, if all the rows between its members are to stay cached.
fn fitting_width(space: &[Extent], lags: &[i64], bytes: f64, cache_bytes: f64) -> i64 {
    let per_column = bytes / Extent::volume(&space[..2]) as f64;
    (cache_bytes / ((lags[0] + 1) as f64 * per_column)) as i64
}

/// In a narrower one, the members would use too little of the same.
fn least_width(space: &[Extent], lags: &[i64]) -> i64 {
    (ROW_POINTS / Extent::volume(&space[2..])).max(4 * lags[1]).clamp(1, space[1].count())
}

/// One pass over the grid.
pub struct Sweep<'a> {
    fused: Fused<'a>,
    stages: Vec<Stage>,
    /// Each with its source.
    tables: Vec<(&'a Table, RawView)>,
    /// By axis.
    most_skew: Vec<Margin>,
    sides: Vec<i64>,
}

/// A member that runs.
struct Stage {
    member: usize,
    /// Its own, of the memory that each field is in by then.
    views: Vec<RawView>,
    /// By axis, how far it starts after a band's start, and ends before a tile's end.
    skew: Vec<Margin>,
}

impl<'a> Sweep<'a> {
    /// `views` are the fields' at first. A member that `exchanges` two fields is left out, and they
    /// trade their memory there instead. The arrays have so many `bytes`.
    pub fn new(
        fused: Fused<'a>,
        views: &[RawView],
        tables: &'a [Table],
        exchanges: impl Fn(usize) -> Option<[usize; 2]>,
        bytes: f64,
        tiny_tiles: bool,
    ) -> Self {
        let (space, mut memories) = (&fused.recipe.space, Vec::from_iter(0..views.len()));
        // By memory, for reads and then writes, the most that a tap's skew exceeds its offset.
        let mut reached = vec![[(); 2].map(|()| vec![[i64::MIN / 2; 2]; space.len()]); views.len()];
        let (mut stages, mut most_skew) = (Vec::new(), vec![[0, 0]; space.len()]);
        for (member, own) in fused.recipe.members.iter().enumerate() {
            if let Some([a, b]) = exchanges(member) {
                memories.swap(a, b);
                continue;
            }
            let mut skew = vec![[0, 0]; space.len()];
            for tap in &own.taps {
                for earlier in &reached[memories[tap.field]][usize::from(!tap.writes)..] {
                    raise(&mut skew, earlier, tap.offset.iter().copied());
                }
            }
            for tap in &own.taps {
                let own = &mut reached[memories[tap.field]][usize::from(tap.writes)];
                raise(own, &skew, tap.offset.iter().map(|offset| -offset));
            }
            raise(&mut most_skew, &skew, std::iter::repeat(0));
            let fields: Vec<_> = memories.iter().map(|&memory| views[memory]).collect();
            stages.push(Stage { member, views: own.views(&fields).collect(), skew });
        }
        let lags: Vec<_> = most_skew.iter().map(|[_, lag]| *lag).collect();
        let mut sides: Vec<_> = space.iter().zip(&lags).map(|(it, lag)| it.count() + lag).collect();
        if space.len() > 1 {
            let widest =
                fitting_width(space, &lags, bytes, OWN_CACHE_BYTES).max(least_width(space, &lags));
            sides[1] = (sides[1] as u64).div_ceil((space[1].count() as u64).div_ceil(widest as u64))
                as i64;
        }
        sides[0] = (CALL_POINTS / sides[1..].iter().product::<i64>()).max(1);
        if tiny_tiles {
            sides
                .iter_mut()
                .zip(space)
                .for_each(|(side, all)| *side = (*side).min(all.count() / 3 + 1));
        }
        // A copy holds one row.
        if !tables.is_empty() {
            sides[0] = 1;
        }
        let tables = tables.iter().map(|it| (it, views[it.field])).collect();
        Sweep { fused, stages, tables, most_skew, sides }
    }

    /// # Safety
    ///
    /// The views must be those of the whole arrays, which nothing else may use meanwhile.
    pub unsafe fn run(&self) {
        let (rows, [lead, lag]) = (self.fused.recipe.space[0], self.most_skew[0]);
        let bands = (rows.count() / (lead + lag).max(1)).clamp(1, *cpu::THREADS);
        let border = |band: i64| {
            rows.start + (i128::from(rows.count()) * i128::from(band) / i128::from(bands)) as i64
        };
        let run = |count: i64, part: &(dyn Fn(i64, Margin) -> Extent + Sync)| {
            // SAFETY: a band depends on nothing outside itself, and a wedge only on the bands.
            crew::share(count as usize, count as usize, &|piece| unsafe {
                self.run_part(|skew| part(piece as i64, skew))
            });
        };
        run(bands, &|band, [lead, lag]| Extent {
            start: border(band) + if band > 0 { lead } else { 0 },
            end: border(band + 1) - if band + 1 < bands { lag } else { 0 },
        });
        run(bands - 1, &|band, [lead, lag]| Extent {
            start: border(band + 1) - lag,
            end: border(band + 1) + lead,
        });
    }

    /// Runs each stage in the part of the first axis that `rows` gives for its skew.
    unsafe fn run_part(&self, rows: impl Fn(Margin) -> Extent) {
        let [outer, inner] = [[0, 0], self.most_skew[0]].map(&rows);
        let used = Extent { start: outer.start.min(inner.start), end: outer.end.max(inner.end) };
        let skewed = |(it, [_, lag]): (&Extent, &Margin)| Extent { end: it.end + lag, ..*it };
        let all: Block = once(&used)
            .chain(&self.fused.recipe.space[1..])
            .zip(&self.most_skew)
            .map(skewed)
            .collect();
        let ring = |(number, &(table, source))| {
            Ring::new(table, number, source, self.most_skew[0][1] as usize + 1)
        };
        let (mut rings, mut views): (Vec<_>, _) =
            (self.tables.iter().enumerate().map(ring).collect(), Vec::new());
        let mut run_tile = |tile: &[Extent]| {
            for ring in rings.iter_mut().filter(|_| tile[0].start < used.end) {
                let columns = Extent { start: tile[1].start - self.most_skew[1][1], ..tile[1] };
                // SAFETY: the caller vouches for the views, and no member writes a table.
                unsafe { ring.load(tile[0].start, columns) };
            }
            for stage in &self.stages {
                // SAFETY: the skews put each use of a cell after those that the program has before it.
                unsafe { self.run_stage(stage, tile, rows(stage.skew[0]), &rings, &mut views) };
            }
        };
        for_each_tile(
            &all,
            |axis| (axis > 0).then(|| self.sides[axis]),
            |column| {
                for_each_tile(column, |axis| (axis == 0).then(|| self.sides[0]), &mut run_tile);
            },
        );
    }

    /// Runs what lies within `rows` of a stage's own tile. `views` is room for its views.
    unsafe fn run_stage(
        &self,
        stage: &Stage,
        tile: &[Extent],
        rows: Extent,
        rings: &[Ring],
        views: &mut Vec<RawView>,
    ) {
        let behind = |(it, [_, lag]): (&Extent, &Margin)| Extent {
            start: it.start - lag,
            end: it.end - lag,
        };
        let mut own = tile.iter().zip(&stage.skew).map(behind);
        let Some(first) = own.next().and_then(|it| common((&it, &rows))) else { return };
        let (member, kernel) =
            (&self.fused.recipe.members[stage.member], self.fused.kernels[stage.member]);
        let view = |(&view, &field): (&RawView, &Option<usize>)| {
            rings
                .iter()
                .find(|it| Some(it.field()) == field)
                .map_or(view, |it| it.view(first.start))
        };
        views.clear();
        views.extend(stage.views.iter().zip(&member.fields).map(view));
        let (worker, mut results) =
            (Worker { unordered: true, in_bounds: true, ..Worker::default() }, Results::UNSET);
        // SAFETY: the caller vouches for the order, and the rings hold the rows back to the greatest lag.
        unsafe {
            host::run_member(member, kernel, once(first).chain(own), views, worker, &mut results)
        };
    }
}

/// Makes `skew` at least `to`, moved by `offset`.
fn raise(skew: &mut [Margin], to: &[Margin], offset: impl Iterator<Item = i64>) {
    for ((own, [lead, lag]), offset) in skew.iter_mut().zip(to).zip(offset) {
        *own = [own[0].max(lead - offset), own[1].max(lag + offset)];
    }
}

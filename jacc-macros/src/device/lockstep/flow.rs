//! Writes an iteration as a function that runs several lanes. This file has its control flow.
//!
//! A block that all lanes run keeps its branch. Masked blocks run one after another, each for the
//! lanes that wait at it, and a masked loop goes on while any lane is in it. Phis, masks and values
//! that outlive their block go through stack slots, of which LLVM makes registers again.

use std::fmt::Write;

use super::cost::Width;
use super::divergence::Divergence;
use super::ir::{Iteration, Operand, Operation, Type};

/// A masked block of at most so many instructions is not worth a test for whether any lane runs it.
const SHORT_BLOCK: usize = 8;

pub struct Writer<'a> {
    pub iteration: &'a Iteration,
    pub divergence: &'a Divergence,
    pub lanes: usize,
    /// The type of a mask, and a full one. Its elements are as wide as the data, as in a register.
    masks: String,
    all_lanes: String,
    is_partial: bool,
    /// The block that is being written, and the lanes that run it, unless all do.
    pub block: usize,
    mask: Option<String>,
    /// By value, whether a block other than its own uses it.
    outlives: Vec<bool>,
    text: String,
    names: usize,
}

/// A function with the iteration's parameters, as lane 0 has them, and a count of lanes. It returns
/// whether it has run them all.
pub fn function(
    name: &str,
    iteration: &Iteration,
    divergence: &Divergence,
    Width { lanes, bits, is_partial }: Width,
) -> String {
    let mut it = Writer {
        iteration,
        divergence,
        lanes,
        masks: format!("<{lanes} x i{bits}>"),
        all_lanes: format!("splat (i{bits} -1)"),
        is_partial,
        block: 0,
        mask: None,
        outlives: outliving(iteration),
        text: String::new(),
        names: 0,
    };
    it.slots();
    if is_partial {
        let count = format!("trunc i64 %count to i{bits}");
        let (count, ty) =
            (if bits < 64 { it.emit(count) } else { "%count".into() }, Type::Integer(bits));
        let [counts, numbers] =
            [(&*count, 0), ("0", 1)].map(|(first, step)| it.spread(ty, first, step));
        let runs = it.emit(format!("icmp slt {} {numbers}, {counts}", it.masks));
        it.all_lanes =
            it.emit(format!("sext {} {runs} to {}", it.vector_type(Type::BOOL), it.masks));
    }
    it.line("br label %b0");
    (0..iteration.blocks.len()).for_each(|block| it.write_block(block));
    let parameters = iteration.values[..iteration.blocks[0].values.start].iter().enumerate();
    let parameters: Vec<_> = parameters.map(|(value, it)| format!("{} %v{value}", it.ty)).collect();
    format!(
        "define i1 @{name}({}, i64 %count) alwaysinline nounwind {{\n{}failed:\nret i1 false\n}}\n",
        parameters.join(", "),
        it.text
    )
}

fn outliving(iteration: &Iteration) -> Vec<bool> {
    let mut outlives = vec![false; iteration.values.len()];
    let mut note = |operand: &Operand, block: usize| {
        if let &Operand::Value(value) = operand {
            outlives[value] |= value >= iteration.blocks[0].values.end
                && !iteration.blocks[block].values.contains(&value);
        }
    };
    for (block, _, instruction) in iteration.instructions() {
        for (position, operand) in instruction.operands.iter().enumerate() {
            match &instruction.operation {
                Operation::Phi(sources) => note(operand, sources[position]),
                _ => note(operand, block),
            }
        }
    }
    for (number, block) in iteration.blocks.iter().enumerate() {
        let tests = block.condition.iter().chain(block.fails_if.iter().map(|it| &it.0));
        tests.for_each(|it| note(it, number));
    }
    outlives
}

impl Writer<'_> {
    pub fn line(&mut self, line: impl AsRef<str>) {
        _ = writeln!(self.text, "{}", line.as_ref());
    }

    /// A name that has not been used.
    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    /// Writes an instruction, and returns its result.
    pub fn emit(&mut self, instruction: impl AsRef<str>) -> String {
        let name = format!("%{}", self.fresh());
        self.line(format!("{name} = {}", instruction.as_ref()));
        name
    }

    pub fn vector_type(&self, ty: Type) -> String {
        format!("<{} x {ty}>", self.lanes)
    }

    /// A test, and the value of lane 0 where that is true and where it is false.
    pub fn choice_type(&self, ty: Type) -> String {
        format!("{{ {}, {ty}, {ty} }}", self.vector_type(Type::BOOL))
    }

    /// The type in which a value is kept.
    pub fn kept_type(&self, value: usize) -> String {
        let ty = self.iteration.values[value].ty;
        match self.divergence.varies(value) {
            true => self.vector_type(ty),
            false if self.divergence.is_choice(value) => self.choice_type(ty),
            false => ty.to_string(),
        }
    }

    /// An operand as it is kept.
    pub fn kept(&mut self, operand: &Operand) -> String {
        match *operand {
            Operand::Constant { ref text, .. } => text.clone(),
            Operand::Value(value)
                if self.outlives[value]
                    && !self.iteration.blocks[self.block].values.contains(&value) =>
            {
                self.emit(format!("load {}, ptr %s{value}", self.kept_type(value)))
            }
            Operand::Value(value) => format!("%v{value}"),
        }
    }

    /// The lanes that run the block as a vector of `i1`, unless all do.
    pub fn running(&mut self) -> Option<String> {
        self.mask.clone().map(|mask| self.flags(&mask))
    }

    fn flags(&mut self, mask: &str) -> String {
        self.emit(format!("icmp slt {} {mask}, zeroinitializer", self.masks))
    }

    /// Whether all the elements of a vector of `i1` are true.
    pub fn all(&mut self, flags: &str) -> String {
        self.emit(format!(
            "call i1 @llvm.vector.reduce.and({} {flags})",
            self.vector_type(Type::BOOL)
        ))
    }

    /// Whether those of the running lanes are.
    pub fn all_running(&mut self, flags: &str) -> String {
        let ty = self.vector_type(Type::BOOL);
        let own = self
            .running()
            .map(|it| self.emit(format!("select {ty} {it}, {ty} {flags}, {ty} splat (i1 true)")));
        self.all(own.as_deref().unwrap_or(flags))
    }

    fn any(&mut self, mask: &str) -> String {
        let flags = self.flags(mask);
        self.emit(format!(
            "call i1 @llvm.vector.reduce.or({} {flags})",
            self.vector_type(Type::BOOL)
        ))
    }

    fn slots(&mut self) {
        for (_, value, instruction) in self.iteration.instructions() {
            let ty = self.kept_type(value);
            if self.outlives[value] {
                self.line(format!("%s{value} = alloca {ty}"));
            }
            match instruction.operation {
                Operation::Phi(_) => self.line(format!("%p{value} = alloca {ty}")),
                Operation::Stack { bytes, align } => {
                    let all = bytes * self.lanes as u64;
                    self.line(format!("%v{value} = alloca [{all} x i8], align {align}"));
                }
                _ => {}
            }
        }
        // An idle lane loads and stores here, so that it needs no branch.
        self.line("%spare = alloca i128, align 16");
        let ty = self.masks.clone();
        for block in (0..self.iteration.blocks.len()).filter(|&it| self.divergence.masked[it]) {
            self.line(format!(
                "%m{block} = alloca {ty}\nstore {ty} zeroinitializer, ptr %m{block}"
            ));
        }
    }

    fn write_block(&mut self, block: usize) {
        (self.block, self.mask) = (block, self.is_partial.then(|| self.all_lanes.clone()));
        self.line(format!("b{block}:"));
        if !self.divergence.masked[block] {
            self.body();
            return self.branch();
        }
        let (iteration, ty) = (self.iteration, self.masks.clone());
        let loop_end = iteration.loop_from(block);
        if let Some(last) = loop_end {
            self.branch_if_waiting(block, &format!("again{block}"), self.after(last));
            self.line(format!("again{block}:"));
        }
        let mask = self.emit(format!("load {ty}, ptr %m{block}"));
        self.line(format!("store {ty} zeroinitializer, ptr %m{block}"));
        if loop_end.is_none() && self.needs_a_lane(block) {
            let any = self.any(&mask);
            self.line(format!("br i1 {any}, label %run{block}, label %skip{block}\nskip{block}:"));
            // Or else LLVM would keep those of the last pass through a loop around it.
            for value in iteration.blocks[block].values.clone() {
                if self.outlives[value] && !self.is_stack(value) {
                    self.line(format!("store {} poison, ptr %s{value}", self.kept_type(value)));
                }
            }
            self.line(format!("br label %end{block}\nrun{block}:"));
        }
        self.mask = Some(mask);
        self.body();
        self.pass_lanes_on();
        self.line(format!("br label %end{block}\nend{block}:"));
        match iteration.loops.iter().find(|it| *it.end() == block).map(|it| *it.start()) {
            Some(start) => {
                self.branch_if_waiting(start, &format!("again{start}"), self.after(block))
            }
            None => self.line(format!("br label %b{}", self.after(block))),
        }
    }

    fn is_stack(&self, value: usize) -> bool {
        matches!(self.iteration.values[value].operation, Operation::Stack { .. })
    }

    /// Whether a masked block is to be skipped when no lane runs it. What it does once for all the
    /// lanes has no mask, and may trap.
    fn needs_a_lane(&self, block: usize) -> bool {
        let values = self.iteration.blocks[block].values.clone();
        values.len() > SHORT_BLOCK
            || self.iteration.values[values]
                .iter()
                .any(|it| it.address().is_some() || it.divides_integers())
    }

    /// The next block at which lanes may wait, after one that is masked or forks.
    fn after(&self, block: usize) -> usize {
        let meeting = |block| self.divergence.meeting(self.iteration, block);
        let own = meeting(block);
        (block + 1..own).find(|&it| self.divergence.masked[it] && meeting(it) == own).unwrap_or(own)
    }

    fn branch_if_waiting(&mut self, at: usize, label: &str, otherwise: usize) {
        let waiting = self.emit(format!("load {}, ptr %m{at}", self.masks));
        let any = self.any(&waiting);
        self.line(format!("br i1 {any}, label %{label}, label %b{otherwise}"));
    }

    fn body(&mut self) {
        let block = &self.iteration.blocks[self.block];
        for value in block.values.clone() {
            let ty = self.kept_type(value);
            match self.iteration.values[value].operation {
                Operation::Phi(_) => {
                    self.line(format!("%v{value} = load {ty}, ptr %p{value}"));
                    self.line(format!("store {ty} poison, ptr %p{value}"));
                }
                Operation::Stack { .. } => {}
                _ if self.divergence.guessed[value] => self.guess(value),
                _ => self.instruction(value),
            }
            if self.outlives[value] {
                self.line(format!("store {ty} %v{value}, ptr %s{value}"));
            }
        }
        if let Some((test, outcome)) = &block.fails_if {
            let lanes = self.lanes_where(test, *outcome);
            let any = self.any(&lanes);
            let none = self.emit(format!("xor i1 {any}, true"));
            self.give_up_unless(&none);
        }
    }

    pub fn give_up_unless(&mut self, test: &str) {
        let rest = self.fresh();
        let test = self.emit(format!("call i1 @llvm.expect(i1 {test}, i1 true)"));
        self.line(format!("br i1 {test}, label %{rest}, label %failed\n{rest}:"));
    }

    /// Those of the running lanes in which `test` has this outcome. It may be poison in the others.
    fn lanes_where(&mut self, test: &Operand, outcome: bool) -> String {
        let (ty, flags, all) =
            (self.masks.clone(), self.vector_type(Type::BOOL), self.vector(test));
        let chosen = self.emit(format!("xor {flags} {all}, splat (i1 {})", !outcome));
        let chosen = self.emit(format!("freeze {flags} {chosen}"));
        let chosen = self.emit(format!("sext {flags} {chosen} to {ty}"));
        self.emit(format!("and {ty} {}, {chosen}", self.mask.as_ref().unwrap_or(&self.all_lanes)))
    }

    /// Ends a block that all lanes run.
    fn branch(&mut self) {
        let (number, block) = (self.block, &self.iteration.blocks[self.block]);
        if self.divergence.forks(self.iteration, number) {
            self.pass_lanes_on();
            return self.line(format!("br label %b{}", self.after(number)));
        }
        match &block.condition {
            _ if block.successors.is_empty() => self.line("ret i1 true"),
            Some(test) => {
                let test = self.kept(test);
                self.line(format!("br i1 {test}, label %way{number}.0, label %way{number}.1"));
            }
            None => self.line(format!("br label %way{number}.0")),
        }
        for (way, &next) in block.successors.iter().enumerate() {
            self.line(format!("way{number}.{way}:"));
            self.fill_phis(next, None);
            if self.divergence.masked[next] {
                self.line(format!("store {} {}, ptr %m{next}", self.masks, self.all_lanes));
            }
            self.line(format!("br label %b{next}"));
        }
    }

    /// Has each running lane wait at the block that it goes to.
    fn pass_lanes_on(&mut self) {
        let (block, ty) = (&self.iteration.blocks[self.block], self.masks.clone());
        let first = block.condition.as_ref().map(|test| self.lanes_where(test, true));
        let running = self.mask.clone().unwrap_or(self.all_lanes.clone());
        for (way, &next) in block.successors.iter().enumerate() {
            let lanes = match (&first, way) {
                (Some(first), 0) => first.clone(),
                (Some(first), _) => self.emit(format!("xor {ty} {running}, {first}")),
                (None, _) => running.clone(),
            };
            // No other lane waits at the start of a loop.
            let others_wait =
                self.divergence.masked[self.block] && self.iteration.loop_from(next).is_none();
            self.fill_phis(next, others_wait.then_some(&lanes));
            if self.divergence.masked[next] {
                let earlier = self.emit(format!("load {ty}, ptr %m{next}"));
                let all = self.emit(format!("or {ty} {earlier}, {lanes}"));
                self.line(format!("store {ty} {all}, ptr %m{next}"));
            }
        }
    }

    /// Gives the phis of `next` their values from this block: in these `lanes`, or else in all.
    fn fill_phis(&mut self, next: usize, lanes: Option<&String>) {
        for value in self.iteration.blocks[next].values.clone() {
            let phi = &self.iteration.values[value];
            let Operation::Phi(sources) = &phi.operation else { break };
            let position = sources.iter().position(|&it| it == self.block);
            let operand = &phi.operands[position.expect("a phi has an operand for each way in")];
            let (ty, masks) = (self.kept_type(value), self.vector_type(Type::BOOL));
            let mut new = match self.divergence.varies(value) {
                true => self.vector(operand),
                false => self.kept(operand),
            };
            if let Some(lanes) = lanes {
                let (old, lanes) =
                    (self.emit(format!("load {ty}, ptr %p{value}")), self.flags(lanes));
                new = self.emit(format!("select {masks} {lanes}, {ty} {new}, {ty} {old}"));
            }
            self.line(format!("store {ty} {new}, ptr %p{value}"));
        }
    }
}

//! Writes one computation for all the lanes.
//!
//! No flag that could make a result poison is kept, since lane 0 stands for others even when it is idle.

use super::divergence::Spread;
use super::flow::Writer;
use super::ir::{Instruction, Operand, Operation, Type};

impl Writer<'_> {
    /// An operand with an element for each lane.
    pub fn vector(&mut self, operand: &Operand) -> String {
        let ty = self.iteration.type_of(operand);
        match self.divergence.spread(operand) {
            Spread::Varying => self.kept(operand),
            Spread::Even(step) => {
                let first = self.kept(operand);
                self.spread(ty, &first, step)
            }
            Spread::Either { step, .. } => {
                let [test, a, b] = self.choice(operand);
                let [a, b] = [a, b].map(|first| self.spread(ty, &first, step));
                let [flags, all] = [Type::BOOL, ty].map(|it| self.vector_type(it));
                self.emit(format!("select {flags} {test}, {all} {a}, {all} {b}"))
            }
        }
    }

    /// The vector that starts with `first`, and goes on in steps.
    pub fn spread(&mut self, ty: Type, first: &str, step: i64) -> String {
        let (all, indices) = (self.vector_type(ty), self.vector_type(Type::Integer(32)));
        let first = self.emit(format!("insertelement {all} poison, {ty} {first}, i32 0"));
        let same = self
            .emit(format!("shufflevector {all} {first}, {all} poison, {indices} zeroinitializer"));
        if step == 0 {
            return same;
        }
        let unit = if ty == Type::Pointer { Type::WORD } else { ty };
        let distance = |lane| format!("{unit} {}", unit.wrap(step.wrapping_mul(lane as i64)));
        let distances = (0..self.lanes).map(distance).collect::<Vec<_>>().join(", ");
        self.emit(match ty {
            Type::Pointer => {
                format!("getelementptr i8, {all} {same}, {} <{distances}>", self.vector_type(unit))
            }
            _ => format!("add {all} {same}, <{distances}>"),
        })
    }

    /// The parts of an operand that is [either](Spread::Either) of two values.
    pub fn choice(&mut self, operand: &Operand) -> [String; 3] {
        let (ty, kept) = (self.choice_type(self.iteration.type_of(operand)), self.kept(operand));
        [0, 1, 2].map(|part| self.emit(format!("extractvalue {ty} {kept}, {part}")))
    }

    /// Defines `%v{value}`, unless that is a store.
    pub fn instruction(&mut self, value: usize) {
        let (instruction, varies) = (&self.iteration.values[value], self.divergence.varies(value));
        let definition = match instruction.operation {
            Operation::Store { align } => return self.store(instruction, align),
            Operation::Load { align, .. } if varies => self.load(instruction, align),
            _ if self.divergence.is_choice(value) => self.choose(instruction),
            _ => self.compute(instruction, varies, &self.kept_type(value)),
        };
        self.line(format!("%v{value} = {definition}"));
    }

    /// Computes both values of a choice.
    fn choose(&mut self, it: &Instruction) -> String {
        let [test, a, b] = match &it.operands[..] {
            [test, a, b] => [self.vector(test), self.kept(a), self.kept(b)],
            operands => {
                let (mut test, mut sides) = (String::new(), [Vec::new(), Vec::new()]);
                for operand in operands {
                    let [a, b];
                    if let Spread::Either { .. } = self.divergence.spread(operand) {
                        [test, a, b] = self.choice(operand);
                    } else {
                        [a, b] = [(); 2].map(|()| self.kept(operand));
                    }
                    let ty = self.iteration.type_of(operand).to_string();
                    sides.iter_mut().zip([a, b]).for_each(|(side, it)| side.push((ty.clone(), it)));
                }
                let [a, b] = sides.map(|side| self.emit(text(it, &it.ty.to_string(), &side)));
                [test, a, b]
            }
        };
        let (all, flags) = (self.choice_type(it.ty), self.vector_type(Type::BOOL));
        let so_far = self.emit(format!("insertvalue {all} poison, {flags} {test}, 0"));
        let so_far = self.emit(format!("insertvalue {all} {so_far}, {} {a}, 1", it.ty));
        format!("insertvalue {all} {so_far}, {} {b}, 2", it.ty)
    }

    /// The instruction for each lane if it `varies`, or else for lane 0. `ty` is that of its result.
    pub fn compute(&mut self, instruction: &Instruction, varies: bool, ty: &str) -> String {
        let widened = match instruction.operation {
            _ if !varies => 0,
            Operation::Intrinsic { widened, .. } => widened,
            _ => usize::MAX,
        };
        let typed = |(position, operand)| {
            let own = self.iteration.type_of(operand);
            match position < widened {
                true => (self.vector_type(own), self.vector(operand)),
                false => (own.to_string(), self.kept(operand)),
            }
        };
        let mut operands: Vec<_> = instruction.operands.iter().enumerate().map(typed).collect();
        if varies
            && instruction.divides_integers()
            && let Some(running) = self.running()
        {
            let (flags, one) =
                (self.vector_type(Type::BOOL), format!("splat ({} 1)", instruction.ty));
            operands[1].1 =
                self.emit(format!("select {flags} {running}, {ty} {}, {ty} {one}", operands[1].1));
        }
        text(instruction, ty, &operands)
    }
}

/// An instruction with a result of this type, and operands of these types and names.
fn text(instruction: &Instruction, ty: &str, operands: &[(String, String)]) -> String {
    let typed: Vec<_> = operands.iter().map(|(ty, name)| format!("{ty} {name}")).collect();
    let rest: String = operands[1..].iter().map(|(_, name)| format!(", {name}")).collect();
    let (all, first) = (typed.join(", "), &typed[0]);
    match &instruction.operation {
        Operation::Arithmetic(name) | Operation::Compare(name) => format!("{name} {first}{rest}"),
        Operation::Cast(name) => format!("{name} {first} to {ty}"),
        Operation::Select => format!("select {all}"),
        Operation::Offset(scale) => format!("getelementptr [{scale} x i8], {all}"),
        Operation::Load { align, .. } => format!("load {ty}, {first}, align {align}"),
        Operation::Intrinsic { name, ignores_zero_signs, .. } => {
            let flags = if *ignores_zero_signs { "nsz " } else { "" };
            format!("call {flags}{ty} @llvm.{name}({all})")
        }
        _ => unreachable!("the others are no computations"),
    }
}

//! Writes one instruction for all the lanes.
//!
//! No flag that could make a result poison is kept, since lane 0 stands for others even when it is idle.

use super::divergence::Spread;
use super::flow::Writer;
use super::ir::{Instruction, Operand, Operation, Type};

impl Writer<'_> {
    /// An operand with an element for each lane.
    pub fn vector(&mut self, operand: &Operand) -> String {
        let (kept, ty) = (self.kept(operand), self.iteration.type_of(operand));
        let Spread::Even(step) = self.divergence.spread(operand) else { return kept };
        let (all, indices) = (self.vector_type(ty), self.vector_type(Type::Integer(32)));
        let first = self.emit(format!("insertelement {all} poison, {ty} {kept}, i32 0"));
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

    /// Defines `%v{value}`, unless that is a store.
    pub fn instruction(&mut self, value: usize) {
        let (instruction, varies) = (&self.iteration.values[value], self.divergence.varies(value));
        let definition = match instruction.operation {
            Operation::Store { align } => return self.store(instruction, align),
            Operation::Load { align } if varies => self.load(instruction, align),
            _ => self.compute(instruction, varies, &self.kept_type(value)),
        };
        self.line(format!("%v{value} = {definition}"));
    }

    fn compute(&mut self, instruction: &Instruction, varies: bool, ty: &str) -> String {
        let widened = match instruction.operation {
            _ if !varies => 0,
            Operation::Intrinsic { widened, .. } => widened,
            _ => usize::MAX,
        };
        let (mut typed, mut bare) = (Vec::new(), Vec::new());
        for (position, operand) in instruction.operands.iter().enumerate() {
            let own = self.iteration.type_of(operand);
            let (own, name) = match position < widened {
                true => (self.vector_type(own), self.vector(operand)),
                false => (own.to_string(), self.kept(operand)),
            };
            typed.push(format!("{own} {name}"));
            bare.push(name);
        }
        if varies
            && instruction.divides_integers()
            && let Some(mask) = self.running()
        {
            let (masks, one) =
                (self.vector_type(Type::BOOL), format!("splat ({} 1)", instruction.ty));
            bare[1] = self.emit(format!("select {masks} {mask}, {}, {ty} {one}", typed[1]));
        }
        let (all, first) = (typed.join(", "), &typed[0]);
        match &instruction.operation {
            Operation::Arithmetic(name) => format!("{name} {ty} {}", bare.join(", ")),
            Operation::Compare(name) => format!("{name} {first}, {}", bare[1]),
            Operation::Cast(name) => format!("{name} {first} to {ty}"),
            Operation::Select => format!("select {all}"),
            Operation::Offset(scale) => format!("getelementptr [{scale} x i8], {all}"),
            Operation::Load { align } => format!("load {ty}, {first}, align {align}"),
            Operation::Intrinsic { name, ignores_zero_signs, .. } => {
                let flags = if *ignores_zero_signs { "nsz " } else { "" };
                format!("call {flags}{ty} @llvm.{name}({all})")
            }
            _ => unreachable!("the others are no computations"),
        }
    }

    fn load(&mut self, instruction: &Instruction, align: u32) -> String {
        let (ty, address) = (instruction.ty, &instruction.operands[0]);
        let (all, mask) = (self.vector_type(ty), self.typed_mask());
        match (self.divergence.spread(address), self.running()) {
            (Spread::Even(step), None) if ty.is_packed_at(step) => {
                format!("load {all}, ptr {}, align {align}", self.kept(address))
            }
            (Spread::Even(step), Some(_)) if ty.is_packed_at(step) => {
                let first = self.kept(address);
                format!(
                    "call {all} @llvm.masked.load(ptr align {align} {first}, {mask}, {all} poison)"
                )
            }
            (Spread::Even(step), None) => {
                let mut so_far = "poison".to_owned();
                for (lane, address) in self.addresses(address, step).iter().enumerate() {
                    let own = self.emit(format!("load {ty}, ptr {address}, align {align}"));
                    so_far =
                        self.emit(format!("insertelement {all} {so_far}, {ty} {own}, i32 {lane}"));
                }
                format!("bitcast {all} {so_far} to {all}")
            }
            _ => {
                let addresses = self.typed_addresses(address, align);
                format!("call {all} @llvm.masked.gather({addresses}, {mask}, {all} poison)")
            }
        }
    }

    fn store(&mut self, instruction: &Instruction, align: u32) {
        let (ty, [value, address]) = (instruction.ty, &instruction.operands[..]) else {
            unreachable!("a store has two operands")
        };
        if self.lanes == 1 {
            let [value, address] = [value, address].map(|it| self.kept(it));
            return self.line(format!("store {ty} {value}, ptr {address}, align {align}"));
        }
        let (values, mask) =
            (format!("{} {}", self.vector_type(ty), self.vector(value)), self.typed_mask());
        match (self.divergence.spread(address), self.running()) {
            (Spread::Even(step), lanes) if ty.is_packed_at(step) => {
                let first = self.kept(address);
                let whole = format!("store {values}, ptr {first}, align {align}");
                let Some(lanes) = lanes else { return self.line(whole) };
                // A masked store is many times slower on AMD's processors.
                let (all, label) = (self.all(&lanes), self.fresh());
                self.line(format!(
                    "br i1 {all}, label %{label}.all, label %{label}.some
                     {label}.all:
                     {whole}
                     br label %{label}
                     {label}.some:
                     call void @llvm.masked.store({values}, ptr align {align} {first}, {mask})
                     br label %{label}
                     {label}:"
                ));
            }
            (Spread::Even(step), None) => {
                for (lane, address) in self.addresses(address, step).iter().enumerate() {
                    let own = self.emit(format!("extractelement {values}, i32 {lane}"));
                    self.line(format!("store {ty} {own}, ptr {address}, align {align}"));
                }
            }
            _ => {
                let addresses = self.typed_addresses(address, align);
                self.line(format!("call void @llvm.masked.scatter({values}, {addresses}, {mask})"));
            }
        }
    }

    fn typed_mask(&mut self) -> String {
        let mask = self.running().unwrap_or("splat (i1 true)".into());
        format!("{} {mask}", self.vector_type(Type::BOOL))
    }

    fn typed_addresses(&mut self, address: &Operand, align: u32) -> String {
        format!("{} align {align} {}", self.vector_type(Type::Pointer), self.vector(address))
    }

    /// Each lane's.
    fn addresses(&mut self, address: &Operand, step: i64) -> Vec<String> {
        let first = self.kept(address);
        let distances = (0..self.lanes as i64).map(|lane| step.wrapping_mul(lane));
        distances.map(|it| self.emit(format!("getelementptr i8, ptr {first}, i64 {it}"))).collect()
    }
}

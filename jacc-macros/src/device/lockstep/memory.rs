//! Writes one load or store for all the lanes: whole if their elements are neighbours, else one by one.

use super::divergence::Spread;
use super::flow::Writer;
use super::ir::{Instruction, Operand, Type};

/// An alignment that also holds of an idle lane 0, and of `%spare`.
fn for_any_lane(ty: Type, align: u32) -> u32 {
    align.min(ty.bits().div_ceil(8).next_power_of_two())
}

impl Writer<'_> {
    /// The instruction that gives the loaded vector.
    pub fn load(&mut self, instruction: &Instruction, align: u32) -> String {
        let align = for_any_lane(instruction.ty, align);
        let (ty, address) = (instruction.ty, &instruction.operands[0]);
        let [all, flags] = [ty, Type::BOOL].map(|it| self.vector_type(it));
        let masked = |first: &str, lanes: &str, others: &str| {
            format!(
                "call {all} @llvm.masked.load(ptr align {align} {first}, {flags} {lanes}, {all} {others})"
            )
        };
        match (self.divergence.spread(address), self.running()) {
            (Spread::Even(step), None) if ty.is_packed_at(step) => {
                format!("load {all}, ptr {}, align {align}", self.kept(address))
            }
            (Spread::Even(step), Some(lanes)) if ty.is_maskable_at(step) => {
                masked(&self.kept(address), &lanes, "poison")
            }
            (Spread::Either { step, .. }, lanes) if ty.is_maskable_at(step) => {
                let ([test, a, b], lanes) =
                    (self.choice(address), lanes.unwrap_or("splat (i1 true)".into()));
                let test = self.emit(format!("freeze {flags} {test}"));
                let first = self.emit(format!("and {flags} {lanes}, {test}"));
                let second = self.emit(format!("xor {flags} {lanes}, {first}"));
                let so_far = self.emit(masked(&a, &first, "poison"));
                masked(&b, &second, &so_far)
            }
            _ => {
                let mut so_far = "poison".to_owned();
                for (lane, address) in self.addresses(address).iter().enumerate() {
                    let own = self.emit(format!("load {ty}, ptr {address}, align {align}"));
                    so_far =
                        self.emit(format!("insertelement {all} {so_far}, {ty} {own}, i32 {lane}"));
                }
                format!("bitcast {all} {so_far} to {all}")
            }
        }
    }

    pub fn store(&mut self, instruction: &Instruction, align: u32) {
        let align = for_any_lane(instruction.ty, align);
        let (ty, [value, address]) = (instruction.ty, &instruction.operands[..]) else {
            unreachable!("a store has two operands")
        };
        let values = format!("{} {}", self.vector_type(ty), self.vector(value));
        let whole = |first: &str| format!("store {values}, ptr {first}, align {align}");
        match (self.divergence.spread(address), self.running()) {
            (Spread::Even(step), None) if ty.is_packed_at(step) => {
                let first = self.kept(address);
                self.line(whole(&first));
            }
            (Spread::Even(step), Some(lanes)) if ty.is_maskable_at(step) => {
                // A masked store is many times slower on AMD's processors.
                let (first, all, label) = (self.kept(address), self.all(&lanes), self.fresh());
                let (whole, flags) = (whole(&first), self.vector_type(Type::BOOL));
                self.line(format!(
                    "br i1 {all}, label %{label}.all, label %{label}.some
                     {label}.all:
                     {whole}
                     br label %{label}
                     {label}.some:
                     call void @llvm.masked.store({values}, ptr align {align} {first}, {flags} {lanes})
                     br label %{label}
                     {label}:"
                ));
            }
            _ => {
                for (lane, address) in self.addresses(address).iter().enumerate() {
                    let own = self.emit(format!("extractelement {values}, i32 {lane}"));
                    self.line(format!("store {ty} {own}, ptr {address}, align {align}"));
                }
            }
        }
    }

    /// Each lane's.
    fn addresses(&mut self, address: &Operand) -> Vec<String> {
        let (lanes, running) = (0..self.lanes as i64, self.running());
        if let (Spread::Even(step), None) = (self.divergence.spread(address), &running) {
            let first = self.kept(address);
            let own =
                |lane| format!("getelementptr i8, ptr {first}, i64 {}", step.wrapping_mul(lane));
            return lanes.map(|lane| self.emit(own(lane))).collect();
        }
        let [ty, flags] = [Type::Pointer, Type::BOOL].map(|it| self.vector_type(it));
        let mut all = self.vector(address);
        if let Some(running) = running {
            let spare = self.spread(Type::Pointer, "%spare", 0);
            all = self.emit(format!("select {flags} {running}, {ty} {all}, {ty} {spare}"));
        }
        lanes.map(|lane| self.emit(format!("extractelement {ty} {all}, i64 {lane}"))).collect()
    }
}

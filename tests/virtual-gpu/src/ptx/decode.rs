//! Lowers each PTX instruction to one or a few [`Instruction`]s.

use super::entry::Decoder;
use super::types::{Type, Word, function};
use super::{
    Access, Coherence, Function, GENERIC, Instruction, Register, Shuffle, ShuffleMode, Space,
};
use super::{approximate, convert, float, integer};
use crate::error::violation;
use crate::{Error, Result};

const COPY: Function = function!(|a: u64| a);
const NOT: Function = function!(|a: bool| !a);

/// A mnemonic such as `mul.lo.s32`.
struct Mnemonic<'a> {
    text: &'a str,
    /// The parts that are not types: `mul` and `lo`.
    parts: Vec<&'a str>,
    types: Vec<Type>,
}

impl<'a> Mnemonic<'a> {
    fn parse(text: &'a str) -> Self {
        let parts = text.split('.').filter(|part| Type::parse(part).is_none()).collect();
        Self { text, parts, types: text.split('.').filter_map(Type::parse).collect() }
    }
}

/// The function of an instruction that has one result and no effects, and its number of operands.
fn pure(parts: &[&str], types: &[Type]) -> Option<(Function, usize)> {
    let name = &parts.join(".");
    let function = match (parts, types) {
        (["selp"], [_]) => function!(|a: u64, b: u64, first: bool| if first { a } else { b }),
        (["cvta", space] | ["cvta", "to", space], [Type::U64]) => match Space::parse(space)? {
            Space::Global => COPY,
            _ => function!(|address: u64| address ^ GENERIC),
        },
        (["isspacep", space], []) => match Space::parse(space)? {
            Space::Global => function!(|a: u64| Space::of_generic(a).0 == Space::Global),
            Space::Local => function!(|a: u64| Space::of_generic(a).0 == Space::Local),
            Space::Shared => function!(|a: u64| Space::of_generic(a).0 == Space::Shared),
            _ => return None,
        },
        ([name, "approx", "ftz"], [Type::F32]) => return approximate::operation(name),
        (_, &[ty]) if ty.is_float() => float::operation(name, ty)?,
        (_, &[ty]) => integer::operation(name, ty)?,
        (_, &[left, right]) => integer::dot_product(name, left, right)?,
        _ => return None,
    };
    let operands = match parts[0] {
        "abs" | "neg" | "not" | "brev" | "clz" | "popc" | "bfind" | "sqrt" | "rcp" | "testp"
        | "cvta" | "isspacep" => 1,
        "mad" | "fma" | "selp" | "bfe" | "prmt" | "shf" | "dp2a" | "dp4a" => 3,
        _ => 2,
    };
    Some((function, operands))
}

impl Decoder<'_> {
    /// Decodes an instruction from its mnemonic up to its semicolon.
    pub fn instruction(&mut self, mnemonic: &str) -> Result {
        let mnemonic = &Mnemonic::parse(mnemonic);
        match (&*mnemonic.parts, &*mnemonic.types) {
            (["ret" | "exit"], []) => self.emit(Instruction::Exit),
            (["trap"], []) => self.emit(Instruction::Trap),
            (["membar" | "fence", ..], []) => self.emit(Instruction::Fence),
            (["bra"] | ["bra", "uni"], []) => {
                let label = self.lexer.take()?;
                self.branch(None, label);
            }
            (["brx", "idx"] | ["brx", "idx", "uni"], []) => self.indexed_branch()?,
            (["bar", "sync"] | ["barrier", "sync", "aligned"], []) => self.barrier(true)?,
            (["barrier", "sync"], []) => self.barrier(false)?,
            (["shfl", "sync", mode], [Type::U32]) => self.shuffle(mnemonic, mode)?,
            (["ld" | "st", modifiers @ ..], &[ty]) => {
                self.load_or_store(mnemonic, modifiers, ty)?
            }
            (["atom", modifiers @ ..], &[ty]) => self.atomic(mnemonic, modifiers, ty)?,
            (["mov"], &[ty]) => self.mov(ty)?,
            (["cvt", modifiers @ ..], &[to, from]) => self.chain(
                &convert::steps(modifiers, to, from).ok_or_else(|| self.refuse(mnemonic))?,
            )?,
            (["setp", _, combiner @ ..], _) => self.compare(mnemonic, combiner)?,
            (["bfi"], [Type::U32 | Type::U64]) => self.insert_field()?,
            (["add" | "sub" | "mad", .., "cc"] | ["addc" | "subc" | "madc", ..], &[ty]) => {
                self.carrying(mnemonic, ty)?
            }
            (["add" | "sub" | "mul"], [ty]) if ty.is_float() && !self.may_approximate() => {
                let what = violation!(
                    "`{}` has no rounding modifier, so ptxas may fuse it",
                    mnemonic.text
                );
                return Err(what.within(self.lexer.line()));
            }
            ([_, "approx", ..], _) if !self.may_approximate() => {
                let what = violation!(
                    "`{}` approximates, and the entry's name does not end in `{}`",
                    mnemonic.text,
                    approximate::ENTRY_SUFFIX
                );
                return Err(what.within(self.lexer.line()));
            }
            (parts, types) => {
                let (function, operands) =
                    pure(parts, types).ok_or_else(|| self.refuse(mnemonic))?;
                let to = self.destination()?;
                let from = (0..operands).map(|_| self.operand()).collect::<Result<Vec<_>>>()?;
                self.compute(function, to, &from);
            }
        }
        Ok(())
    }

    fn refuse(&self, mnemonic: &Mnemonic) -> Error {
        self.lexer.unmodelled(mnemonic.text)
    }

    /// Operands that are left out are zero.
    fn compute(&mut self, function: Function, to: Register, operands: &[Register]) {
        let mut from = [self.registers.constant(0); 3];
        from[..operands.len()].copy_from_slice(operands);
        self.emit(Instruction::Compute { function, to, from });
    }

    /// A comma, then a value, which may be negated or displaced.
    fn operand(&mut self) -> Result<Register> {
        self.lexer.expect(",")?;
        let negated = self.lexer.eat("!");
        let value = self.value()?;
        let (function, displacement) = match (negated, self.lexer.displacement()?) {
            (false, 0) => return Ok(value),
            (false, displacement) => (function!(|a: u64, b: u64| a.wrapping_add(b)), displacement),
            (true, _) => (NOT, 0),
        };
        let (adjusted, displacement) =
            (self.registers.temporary(), self.registers.constant(displacement));
        self.compute(function, adjusted, &[value, displacement]);
        Ok(adjusted)
    }

    /// `{a, b}`, or a lone `a`.
    fn vector(&mut self, element: fn(&mut Self) -> Result<Register>) -> Result<Vec<Register>> {
        let braced = self.lexer.eat("{");
        let mut elements = vec![element(self)?];
        while braced && !self.lexer.eat("}") {
            self.lexer.expect(",")?;
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// `p`, or `p|q`.
    fn destinations(&mut self) -> Result<(Register, Option<Register>)> {
        Ok((self.destination()?, self.lexer.eat("|").then(|| self.destination()).transpose()?))
    }

    /// An instruction of one operand that takes several steps.
    fn chain(&mut self, steps: &[Function]) -> Result {
        let (to, mut from) = (self.destination()?, self.operand()?);
        for &step in steps {
            self.compute(step, to, &[from]);
            from = to;
        }
        Ok(())
    }

    fn mov(&mut self, ty: Type) -> Result {
        let to = self.vector(Self::destination)?;
        let mut ahead = self.lexer;
        let from = if ahead.eat(",") && ahead.peek() == "{" {
            self.lexer = ahead;
            self.vector(Self::value)?
        } else {
            vec![self.operand()?]
        };
        let width = 8 * usize::from(ty.bytes()) / to.len().max(from.len());
        let shift =
            |decoder: &mut Self, index: usize| decoder.registers.constant((index * width) as u64);
        match (&*to, &*from) {
            (&[to], &[from]) => self.compute(COPY, to, &[from]),
            (parts, &[whole]) => {
                for (index, &part) in parts.iter().enumerate() {
                    let by = shift(self, index);
                    self.compute(function!(|whole: u64, by: u32| whole >> by), part, &[whole, by]);
                }
            }
            (&[whole], parts) => {
                let append =
                    function!(|low: u64, high: u64, at: u32| low & !(u64::MAX << at) | high << at);
                let mut low = parts[0];
                for (index, &part) in parts.iter().enumerate().skip(1) {
                    let at = shift(self, index);
                    self.compute(append, whole, &[low, part, at]);
                    low = whole;
                }
            }
            _ => return Err(self.lexer.malformed("both operands are vectors")),
        }
        Ok(())
    }

    fn compare(&mut self, mnemonic: &Mnemonic, combiner: &[&str]) -> Result {
        let (comparison, _) =
            pure(&mnemonic.parts[..2], &mnemonic.types).ok_or_else(|| self.refuse(mnemonic))?;
        let (to, complement) = self.destinations()?;
        let from = [self.operand()?, self.operand()?];
        let (combine, other) = match (combiner, complement) {
            ([], None) => {
                self.compute(comparison, to, &from);
                return Ok(());
            }
            ([], Some(_)) => (Some(COPY), to),
            _ => (integer::operation(&combiner.join("."), Type::Predicate), self.operand()?),
        };
        let combine = combine.ok_or_else(|| self.refuse(mnemonic))?;
        let [holds, fails] = self.scratch;
        self.compute(comparison, holds, &from);
        self.compute(NOT, fails, &[holds]);
        self.compute(combine, fails, &[fails, other]);
        self.compute(combine, to, &[holds, other]);
        self.compute(COPY, complement.unwrap_or(fails), &[fails]);
        Ok(())
    }

    fn insert_field(&mut self) -> Result {
        let to = self.destination()?;
        let [field, old, start, len] =
            [self.operand()?, self.operand()?, self.operand()?, self.operand()?];
        let [shifted, mask] = self.scratch;
        self.compute(integer::FIELD_MASK, mask, &[start, len]);
        self.compute(integer::FIELD_SHIFT, shifted, &[field, start]);
        self.compute(integer::MERGE, to, &[shifted, old, mask]);
        Ok(())
    }

    /// The instructions that read or write the carry flag.
    fn carrying(&mut self, mnemonic: &Mnemonic, ty: Type) -> Result {
        let sets_carry = mnemonic.parts.ends_with(&["cc"]);
        let parts = &mnemonic.parts[..mnemonic.parts.len() - usize::from(sets_carry)];
        let (result_of, carry_of) = integer::with_carry(parts[0].starts_with("sub"), ty)
            .ok_or_else(|| self.refuse(mnemonic))?;
        let [product, result] = self.scratch;
        let (to, mut first) = (self.destination()?, self.operand()?);
        match *parts {
            ["add" | "addc" | "sub" | "subc"] => {}
            ["mad" | "madc", half @ ("lo" | "hi")] => {
                let (multiply, _) =
                    pure(&["mul", half], &[ty]).ok_or_else(|| self.refuse(mnemonic))?;
                let factor = self.operand()?;
                self.compute(multiply, product, &[first, factor]);
                first = product;
            }
            _ => return Err(self.refuse(mnemonic)),
        }
        let carry_in =
            if parts[0].ends_with('c') { self.carry } else { self.registers.constant(0) };
        let from = [first, self.operand()?, carry_in];
        self.compute(result_of, result, &from);
        if sets_carry {
            self.compute(carry_of, self.carry, &from);
        }
        self.compute(COPY, to, &[result]);
        Ok(())
    }

    fn barrier(&mut self, aligned: bool) -> Result {
        let id = self.lexer.count()?;
        self.emit(Instruction::Barrier { id, aligned });
        Ok(())
    }

    fn shuffle(&mut self, mnemonic: &Mnemonic, mode: &str) -> Result {
        let mode = match mode {
            "up" => ShuffleMode::Up,
            "down" => ShuffleMode::Down,
            "bfly" => ShuffleMode::Butterfly,
            "idx" => ShuffleMode::Index,
            _ => return Err(self.refuse(mnemonic)),
        };
        let (to, in_range) = self.destinations()?;
        let in_range = in_range.unwrap_or(self.scratch[0]);
        let [value, lane, bounds, members] =
            [self.operand()?, self.operand()?, self.operand()?, self.operand()?];
        self.emit(Instruction::Shuffle(Shuffle {
            mode,
            to,
            in_range,
            value,
            lane,
            bounds,
            members,
        }));
        Ok(())
    }

    /// Reads `[base+displacement]`, for an instruction with these modifiers.
    fn access(&mut self, mnemonic: &Mnemonic, modifiers: &[&str], ty: Type) -> Result<Access> {
        self.lexer.expect("[")?;
        let mut access = Access {
            space: Space::Generic,
            coherence: Coherence::Plain,
            base: self.value()?,
            displacement: self.lexer.displacement()?,
            element_bytes: ty.bytes(),
            elements: 1,
            signed: ty.is_signed(),
        };
        self.lexer.expect("]")?;
        for &modifier in modifiers {
            match modifier {
                "v2" => access.elements = 2,
                "v4" if ty.bytes() < 8 => access.elements = 4,
                "nc" => access.coherence = Coherence::ReadOnly,
                "volatile" | "relaxed" | "acquire" | "release" | "acq_rel" => {
                    access.coherence = Coherence::Strong
                }
                "cta" | "gpu" | "sys" => {}
                _ => access.space = Space::parse(modifier).ok_or_else(|| self.refuse(mnemonic))?,
            }
        }
        Ok(access)
    }

    fn load_or_store(&mut self, mnemonic: &Mnemonic, modifiers: &[&str], ty: Type) -> Result {
        let loads = mnemonic.parts[0] == "ld";
        let (access, elements);
        if loads {
            elements = self.vector(Self::destination)?;
            self.lexer.expect(",")?;
            access = self.access(mnemonic, modifiers, ty)?;
        } else {
            access = self.access(mnemonic, modifiers, ty)?;
            self.lexer.expect(",")?;
            elements = self.vector(Self::value)?;
        }
        if elements.len() != usize::from(access.elements) {
            return Err(self.lexer.malformed("the vector has the wrong length"));
        }
        let elements = std::array::from_fn(|index| elements[index % elements.len()]);
        self.emit(if loads {
            Instruction::Load(access, elements)
        } else {
            Instruction::Store(access, elements)
        });
        if modifiers.contains(&"acquire") {
            self.emit(Instruction::Fence);
        }
        Ok(())
    }

    fn atomic(&mut self, mnemonic: &Mnemonic, modifiers: &[&str], ty: Type) -> Result {
        let (&name, modifiers) = modifiers.split_last().ok_or_else(|| self.refuse(mnemonic))?;
        let function = (integer::atomic(name, ty).or_else(|| float::atomic(name, ty)))
            .ok_or_else(|| self.refuse(mnemonic))?;
        let to = self.destination()?;
        self.lexer.expect(",")?;
        let access =
            Access { coherence: Coherence::Strong, ..self.access(mnemonic, modifiers, ty)? };
        let first = self.operand()?;
        let second = if name == "cas" { self.operand()? } else { first };
        self.emit(Instruction::Atomic { access, function, to, from: [first, second] });
        Ok(())
    }
}

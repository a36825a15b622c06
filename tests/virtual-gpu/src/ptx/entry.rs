//! Reads one entry: its signature, declarations, labels and operands. Mnemonics are in `decode`.

use std::collections::HashMap;

use super::lexer::Lexer;
use super::registers::Registers;
use super::variable::{Layout, Variable, element_type};
use super::{Instruction, Kernel, Module, Register, Space};
use crate::error::ensure;
use crate::{Result, limits};

pub struct Decoder<'a> {
    pub lexer: Lexer<'a>,
    pub registers: Registers<'a>,
    /// Holds the steps of one instruction, and nothing between instructions.
    pub scratch: [Register; 2],
    pub carry: Register,
    module: &'a Module,
    kernel: Kernel,
    /// The start of the statement being decoded.
    statement: usize,
    labels: HashMap<&'a str, usize>,
    /// The branches whose targets are not filled in yet.
    branches: Vec<(usize, &'a str)>,
    branch_tables: HashMap<&'a str, Vec<&'a str>>,
    /// The addresses of the module's shared variables that this kernel has named so far.
    module_shared: HashMap<&'a str, Register>,
    /// The address of `.extern .shared` arrays, known once all others are placed.
    dynamic_shared: Register,
}

/// Decodes the entry whose name `lexer` is at.
pub fn decode<'a>(module: &'a Module, lexer: Lexer<'a>) -> Result<Kernel> {
    let mut registers = Registers::new();
    let mut decoder = Decoder {
        lexer,
        scratch: [registers.temporary(), registers.temporary()],
        carry: registers.temporary(),
        dynamic_shared: registers.read_only(0),
        registers,
        module,
        kernel: Kernel { text: module.text.clone(), ..Kernel::default() },
        statement: 0,
        labels: HashMap::new(),
        branches: Vec::new(),
        branch_tables: HashMap::new(),
        module_shared: HashMap::new(),
    };
    decoder.signature()?;
    decoder.registers.open_scope();
    while decoder.registers.in_scope() {
        decoder.statement()?;
    }
    decoder.finish()
}

impl<'a> Decoder<'a> {
    /// Reads up to and including the body's opening brace.
    fn signature(&mut self) -> Result {
        self.kernel.name = self.lexer.take()?.into();
        self.lexer.expect("(")?;
        while self.lexer.eat(".param") {
            let Variable { name, layout, .. } = Variable::parse(&mut self.lexer)?;
            let place = layout.append_to(&mut self.kernel.parameter_bytes());
            let address = self.registers.constant(Space::Parameter.base() + place.start as u64);
            self.registers.bind(name, address);
            self.kernel.parameters.push(place);
            self.lexer.eat(",");
        }
        self.lexer.expect(")")?;
        loop {
            match self.lexer.take()? {
                "{" => return Ok(()),
                ".maxntid" => self.kernel.largest_block = Some(self.block_shape()?),
                ".reqntid" => self.kernel.required_block = Some(self.block_shape()?),
                ".minnctapersm" | ".maxnreg" => _ = self.lexer.count()?,
                ".pragma" => self.pragma()?,
                other => return Err(self.lexer.unmodelled(other)),
            }
        }
    }

    fn block_shape(&mut self) -> Result<[u32; 3]> {
        let given = self.lexer.list(Lexer::count)?;
        Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
    }

    /// Pragmas tune the assembler and mean nothing here.
    fn pragma(&mut self) -> Result {
        self.lexer.list(Lexer::take)?;
        self.lexer.expect(";")
    }

    fn statement(&mut self) -> Result {
        self.statement = self.lexer.position();
        match self.lexer.take()? {
            "{" => self.registers.open_scope(),
            "}" => self.registers.close_scope(),
            ".pragma" => self.pragma()?,
            label if self.lexer.eat(":") => self.label(label)?,
            first => {
                match first {
                    ".reg" => self.register_declaration()?,
                    ".local" => self.variable_declaration(Space::Local)?,
                    ".shared" => self.variable_declaration(Space::Shared)?,
                    "@" => self.guarded()?,
                    mnemonic => self.instruction(mnemonic)?,
                }
                self.lexer.expect(";")?;
            }
        }
        Ok(())
    }

    fn label(&mut self, label: &'a str) -> Result {
        if self.lexer.eat(".branchtargets") {
            self.branch_tables.insert(label, self.lexer.list(Lexer::take)?);
            return self.lexer.expect(";");
        }
        match self.labels.insert(label, self.kernel.instructions.len()) {
            None => Ok(()),
            Some(_) => Err(self.lexer.malformed(format_args!("`{label}` is defined twice"))),
        }
    }

    fn register_declaration(&mut self) -> Result {
        element_type(&mut self.lexer)?;
        self.lexer.list(|lexer| {
            let name = lexer.take()?;
            let count = lexer.eat("<").then(|| lexer.count()).transpose()?;
            self.registers.declare(name, count);
            count.map_or(Ok(()), |_| lexer.expect(">"))
        })?;
        Ok(())
    }

    fn variable_declaration(&mut self, space: Space) -> Result {
        let Variable { name, layout, .. } = Variable::parse(&mut self.lexer)?;
        let address = self.place(space, layout);
        self.registers.bind(name, address);
        Ok(())
    }

    /// Makes room for a local or shared variable, and returns its address.
    fn place(&mut self, space: Space, layout: Layout) -> Register {
        let used = match space {
            Space::Local => &mut self.kernel.local_bytes,
            _ if layout.size.is_none() => return self.dynamic_shared,
            _ => &mut self.kernel.shared_bytes,
        };
        self.registers.constant(space.base() + layout.append_to(used).start as u64)
    }

    /// A guard on anything but a branch becomes a branch around it.
    fn guarded(&mut self) -> Result {
        let when = !self.lexer.eat("!");
        let predicate = self.value()?;
        let mnemonic = self.lexer.take()?;
        if matches!(mnemonic, "bra" | "bra.uni") {
            let label = self.lexer.take()?;
            self.branch(Some((predicate, when)), label);
            return Ok(());
        }
        let guard = self.kernel.instructions.len();
        self.emit(Instruction::Branch { predicate, when: !when, target: 0 });
        self.instruction(mnemonic)?;
        self.aim(guard, self.kernel.instructions.len());
        Ok(())
    }

    /// Whether the entry may have instructions whose results the ISA does not fix.
    pub fn may_approximate(&self) -> bool {
        self.kernel.name.ends_with(super::approximate::ENTRY_SUFFIX)
    }

    pub fn emit(&mut self, instruction: Instruction) {
        self.kernel.instructions.push(instruction);
        self.kernel.positions.push(self.statement);
    }

    pub fn branch(&mut self, guard: Option<(Register, bool)>, label: &'a str) {
        let (predicate, when) = guard.unwrap_or_else(|| (self.registers.constant(0), false));
        self.branches.push((self.kernel.instructions.len(), label));
        self.emit(Instruction::Branch { predicate, when, target: 0 });
    }

    /// `brx.idx`.
    pub fn indexed_branch(&mut self) -> Result {
        let index = self.value()?;
        self.lexer.expect(",")?;
        let labels = self.branch_tables.get(self.lexer.take()?).cloned();
        let labels =
            labels.ok_or_else(|| self.lexer.malformed("the branch targets are not declared"))?;
        self.emit(Instruction::Select { index, targets: labels.len() });
        labels.into_iter().for_each(|label| self.branch(None, label));
        Ok(())
    }

    fn aim(&mut self, branch: usize, at: usize) {
        if let Instruction::Branch { target, .. } = &mut self.kernel.instructions[branch] {
            *target = at;
        }
    }

    /// An operand to read: a register, a literal or a symbol's address.
    pub fn value(&mut self) -> Result<Register> {
        if self.lexer.at_literal() {
            return Ok(self.registers.constant(self.lexer.literal()?));
        }
        let name = self.lexer.take()?;
        if let Some(register) =
            self.registers.find(name).or_else(|| self.module_shared.get(name).copied())
        {
            Ok(register)
        } else if let Some(&address) = self.module.globals.get(name) {
            Ok(self.registers.constant(address))
        } else if let Some(&layout) = self.module.shared.get(name) {
            let address = self.place(Space::Shared, layout);
            self.module_shared.insert(name, address);
            Ok(address)
        } else {
            Err(self.lexer.malformed(format_args!("`{name}` is not declared, or not modelled")))
        }
    }

    /// An operand to write.
    pub fn destination(&mut self) -> Result<Register> {
        let register = Some(self.value()?).filter(|&register| self.registers.is_writable(register));
        register.ok_or_else(|| self.lexer.malformed("the destination is not a register"))
    }

    fn finish(mut self) -> Result<Kernel> {
        self.emit(Instruction::Exit);
        for (branch, label) in std::mem::take(&mut self.branches) {
            let undefined = || self.lexer.malformed(format_args!("`{label}` is not defined"));
            self.aim(branch, *self.labels.get(label).ok_or_else(undefined)?);
        }
        let mut kernel = self.kernel;
        kernel.initial_registers = self.registers.initial;
        if self.module_shared.values().any(|&address| address == self.dynamic_shared) {
            kernel.shared_bytes = kernel.shared_bytes.next_multiple_of(16);
            let address = Space::Shared.base() + kernel.shared_bytes as u64;
            kernel.initial_registers[self.dynamic_shared.0 as usize] = address;
        }
        for (what, bytes, limit) in [
            ("parameters", kernel.parameter_bytes(), limits::parameter_bytes(self.module.version)),
            ("local memory", kernel.local_bytes, limits::LOCAL_BYTES),
        ] {
            ensure!(
                bytes <= limit,
                "`{}` has {bytes} bytes of {what}, over the limit of {limit}",
                kernel.name
            );
        }
        Ok(kernel)
    }
}

//! Blocks, and the details of instructions that it takes to write them out again.

use std::iter::successors;

use super::{Block, Type, Value, owned};

/// Functions.
impl Value {
    pub fn parameters(self) -> Vec<Value> {
        (0..llvm!(LLVMCountParams(self))).map(|position| self.parameter(position)).collect()
    }

    /// The first is the entry.
    pub fn blocks(self) -> Vec<Block> {
        let first = llvm!(LLVMGetFirstBasicBlock(self));
        successors(first, |&block| llvm!(LLVMGetNextBasicBlock(block))).collect()
    }
}

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        successors(llvm!(LLVMGetFirstInstruction(self)), |this| this.next()).collect()
    }

    pub fn successors(self) -> Vec<Block> {
        let last = self.terminator();
        (0..llvm!(LLVMGetNumSuccessors(last))).map(|it| llvm!(LLVMGetSuccessor(last, it))).collect()
    }

    /// What its branch tests, if it ends in one that goes two ways.
    pub fn condition(self) -> Option<Value> {
        const SWITCH: u32 = 3;
        let last = self.terminator();
        (self.successors().len() == 2 && last.code() != SWITCH && last.callee().is_none())
            .then(|| llvm!(LLVMGetCondition(last)))
    }

    fn terminator(self) -> Value {
        llvm!(LLVMGetBasicBlockTerminator(self)).expect("each block has an end")
    }
}

/// Instructions. The numbers are those of LLVM's C interface, which never change.
impl Value {
    fn code(self) -> u32 {
        llvm!(LLVMGetInstructionOpcode(self))
    }

    /// Its name in LLVM's text, if it works on scalars and needs no library. Comparisons are `cmp`.
    pub fn mnemonic(self) -> Option<&'static str> {
        const FROM_8: &str = "add fadd sub fsub mul fmul udiv sdiv fdiv urem srem - shl lshr ashr and or xor alloca \
            load store getelementptr trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr \
            bitcast cmp cmp phi call select";
        match self.code() {
            66 => Some("fneg"),
            68 => Some("freeze"),
            code => FROM_8.split(' ').nth(code.checked_sub(8)? as usize).filter(|&it| it != "-"),
        }
    }

    pub fn is_cast(self) -> bool {
        (30..=41).contains(&self.code())
    }

    /// That of a comparison, with its mnemonic.
    pub fn predicate(self) -> &'static str {
        const INTEGER_COMPARISON: u32 = 42;
        const FROM_32: &str = "icmp eq,icmp ne,icmp ugt,icmp uge,icmp ult,icmp ule,icmp sgt,icmp sge,icmp slt,icmp sle";
        const FROM_0: &str = "fcmp false,fcmp oeq,fcmp ogt,fcmp oge,fcmp olt,fcmp ole,fcmp one,fcmp ord,fcmp uno,\
            fcmp ueq,fcmp ugt,fcmp uge,fcmp ult,fcmp ule,fcmp une,fcmp true";
        let (names, number) = match self.code() {
            INTEGER_COMPARISON => (FROM_32, llvm!(LLVMGetICmpPredicate(self)) - 32),
            _ => (FROM_0, llvm!(LLVMGetFCmpPredicate(self))),
        };
        names.split(',').nth(number as usize).expect("these are all that there are")
    }

    /// Those of a phi, in the order of its operands.
    pub fn incoming_blocks(self) -> Vec<Block> {
        (0..llvm!(LLVMCountIncoming(self)))
            .map(|it| llvm!(LLVMGetIncomingBlock(self, it)))
            .collect()
    }

    /// That of a load, a store or a stack slot.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self))
    }

    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self)) != 0
    }

    /// Whether the operands of an `or` have no bit in common.
    pub fn is_disjoint(self) -> bool {
        llvm!(LLVMGetIsDisjoint(self)) != 0
    }

    pub fn ignores_zero_signs(self) -> bool {
        llvm!(LLVMCanValueUseFastMathFlags(self)) != 0
            && llvm!(LLVMGetFastMathFlags(self)) & super::value::NO_SIGNED_ZEROS != 0
    }

    /// The type by whose size an offset multiplies its first index.
    pub fn indexed_type(self) -> Type {
        llvm!(LLVMGetGEPSourceElementType(self))
    }

    /// A scalar constant as an operand in LLVM's text, without its type.
    pub fn constant_text(self) -> String {
        if self.is_global() || self.is_function() {
            return format!("@\"{}\"", self.name());
        }
        let typed = owned(llvm!(LLVMPrintValueToString(self)));
        typed.split_once(' ').expect("it starts with its type").1.to_owned()
    }
}

impl Type {
    /// Whether it is no vector, and no pointer into one of a GPU's own kinds of memory.
    pub fn is_scalar(self) -> bool {
        match llvm!(LLVMGetTypeKind(self)) {
            12 => llvm!(LLVMGetPointerAddressSpace(self)) == 0,
            kind => kind != 13,
        }
    }
}

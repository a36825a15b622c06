//! Values and types.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use super::{Block, Type, Value, bytes};

/// The attribute index that means the function itself.
pub(super) const OF_FUNCTION: u32 = u32::MAX;

/// One of the fast-math flags.
pub(super) const NO_SIGNED_ZEROS: u32 = 1 << 3;

pub(super) fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr(), name.len()))
}

/// The operations that the pass tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Alloca,
    Load,
    Store,
    Atomic,
    Call,
    Offset,
    IntToPointer,
    Select,
    /// Its result is made of its operands, unchanged.
    Forward,
    /// A negation, addition, subtraction or multiplication.
    FloatArithmetic,
    FloatDivision,
    FloatRemainder,
    IntegerToFloat {
        signed: bool,
    },
    Unreachable,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    External = 0,
    /// Linked only if something needs it.
    OnDemand = 3,
    Internal = 8,
    /// Its name is not even in the object file.
    Private = 9,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeKind {
    F32,
    F64,
    Integer(u32),
    Pointer,
    /// A struct or an array.
    Aggregate,
    Other,
}

impl Type {
    /// Whether it is one `f32`, and not a vector of them.
    pub fn is_f32(self) -> bool {
        llvm!(LLVMGetTypeKind(self)) == 2
    }

    /// For a vector, that of its elements.
    pub fn kind(self) -> TypeKind {
        match llvm!(LLVMGetTypeKind(self)) {
            2 => TypeKind::F32,
            3 => TypeKind::F64,
            8 => TypeKind::Integer(llvm!(LLVMGetIntTypeWidth(self))),
            10 | 11 => TypeKind::Aggregate,
            12 => TypeKind::Pointer,
            13 => llvm!(LLVMGetElementType(self)).kind(),
            _ => TypeKind::Other,
        }
    }
}

/// Any value.
impl Value {
    pub fn name(self) -> String {
        let mut len = 0;
        let start = llvm!(LLVMGetValueName2(self, &mut len));
        String::from_utf8_lossy(&bytes(start, len)).into_owned()
    }

    /// The name as Rust would spell it.
    pub fn path(self) -> String {
        let path = format!("{:#}", rustc_demangle::demangle(&self.name()));
        // Linking tells copies of an internal function apart by a suffix.
        path.trim_end_matches(|c: char| c.is_ascii_digit())
            .strip_suffix('.')
            .unwrap_or(&path)
            .to_owned()
    }

    pub fn rename(self, name: &str) {
        llvm!(LLVMSetValueName2(self, name.as_ptr(), name.len()));
    }

    pub fn ty(self) -> Type {
        llvm!(LLVMTypeOf(self))
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsAConstant(self)).is_some()
    }

    pub fn is_function(self) -> bool {
        llvm!(LLVMIsAFunction(self)).is_some()
    }

    pub fn is_global(self) -> bool {
        llvm!(LLVMIsAGlobalVariable(self)).is_some()
    }

    pub fn is_assembly(self) -> bool {
        llvm!(LLVMIsAInlineAsm(self)).is_some()
    }

    fn is_instruction(self) -> bool {
        llvm!(LLVMIsAInstruction(self)).is_some()
    }

    pub fn as_integer(self) -> Option<u64> {
        llvm!(LLVMIsAConstantInt(self)).map(|constant| llvm!(LLVMConstIntGetZExtValue(constant)))
    }

    /// The bytes of a constant array of bytes.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let array = llvm!(LLVMIsAConstantDataArray(self))
            .filter(|&array| llvm!(LLVMIsConstantString(array)) != 0)?;
        let mut len = 0;
        let start = llvm!(LLVMGetAsString(array, &mut len));
        Some(bytes(start, len))
    }

    /// Those of an instruction or a constant. A call's last is its callee, and a global's is its initialiser.
    pub fn operands(self) -> Vec<Value> {
        if !self.is_constant() && !self.is_instruction() {
            return Vec::new();
        }
        (0..llvm!(LLVMGetNumOperands(self)) as u32)
            .filter_map(|position| llvm!(LLVMGetOperand(self, position)))
            .collect()
    }

    pub fn users(self) -> Vec<Value> {
        let uses = successors(llvm!(LLVMGetFirstUse(self)), |&this| llvm!(LLVMGetNextUse(this)));
        uses.map(|this| llvm!(LLVMGetUser(this))).collect()
    }

    pub fn replace_with(self, other: Value) {
        llvm!(LLVMReplaceAllUsesWith(self, other));
    }

    /// That of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        let code = match self.is_instruction() {
            true => llvm!(LLVMGetInstructionOpcode(self)),
            false => llvm!(LLVMIsAConstantExpr(self))
                .map(|expression| llvm!(LLVMGetConstOpcode(expression)))?,
        };
        // The numbers are those of `LLVMOpcode`, which never change.
        Some(match code {
            7 => Opcode::Unreachable,
            9 | 11 | 13 | 66 => Opcode::FloatArithmetic,
            16 => Opcode::FloatDivision,
            19 => Opcode::FloatRemainder,
            26 => Opcode::Alloca,
            27 => Opcode::Load,
            28 => Opcode::Store,
            29 => Opcode::Offset,
            35 | 36 => Opcode::IntegerToFloat { signed: code == 36 },
            40 => Opcode::IntToPointer,
            5 | 45 => Opcode::Call,
            46 => Opcode::Select,
            56 | 57 => Opcode::Atomic,
            // ptrtoint, bitcast, phi, the vector and aggregate moves, addrspacecast, freeze
            39 | 41 | 44 | 50..=54 | 60 | 68 => Opcode::Forward,
            _ => Opcode::Other,
        })
    }
}

/// Functions, globals and aliases.
impl Value {
    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self)) != 0
    }

    /// Whether other modules cannot refer to it.
    pub fn is_local(self) -> bool {
        [Linkage::Internal as u32, Linkage::Private as u32].contains(&llvm!(LLVMGetLinkage(self)))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetVisibility(self, 0));
        llvm!(LLVMSetLinkage(self, linkage as u32));
    }

    /// Removes what only an object file needs from a function or a global.
    pub fn clear_section(self) {
        llvm!(LLVMSetSection(self, c"".as_ptr()));
        llvm!(LLVMSetComdat(self, None));
    }

    /// The type of a function, or of what a global holds.
    pub fn value_type(self) -> Type {
        llvm!(LLVMGlobalGetValueType(self))
    }

    pub fn aliasee(self) -> Value {
        llvm!(LLVMAliasGetAliasee(self))
    }

    /// What a global holds, if that can never change.
    pub fn contents(self) -> Option<Value> {
        (self.is_global() && llvm!(LLVMIsGlobalConstant(self)) != 0)
            .then(|| llvm!(LLVMGetInitializer(self)))?
    }

    /// Turns a global into a declaration.
    pub fn forget_initializer(self) {
        llvm!(LLVMSetInitializer(self, None));
        self.set_linkage(Linkage::External);
    }

    /// Deletes a function or a global that nothing uses.
    pub fn delete(self) {
        if self.is_function() {
            llvm!(LLVMDeleteFunction(self))
        } else {
            llvm!(LLVMDeleteGlobal(self))
        }
    }
}

/// Functions.
impl Value {
    pub fn parameter(self, position: u32) -> Value {
        llvm!(LLVMGetParam(self, position))
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// How many loops a function has: the blocks that a walk comes back to while it is within them.
    pub fn loop_count(self) -> usize {
        let after = |block: Block| block.successors().into_iter();
        let (mut is_open, mut headers) = (HashMap::new(), HashSet::new());
        let entry = llvm!(LLVMGetFirstBasicBlock(self));
        let mut path = Vec::from_iter(entry.map(|entry| (entry, after(entry))));
        while let Some((block, rest)) = path.last_mut() {
            let Some(next) = rest.next() else {
                is_open.insert(*block, false);
                path.pop();
                continue;
            };
            match is_open.get(&next) {
                Some(true) => _ = headers.insert(next),
                Some(false) => {}
                None => {
                    is_open.insert(next, true);
                    path.push((next, after(next)));
                }
            }
        }
        headers.len()
    }

    pub fn has_attribute(self, name: &str) -> bool {
        let kind = attribute_kind(name);
        llvm!(LLVMGetEnumAttributeAtIndex(self, OF_FUNCTION, kind)).is_some()
    }

    /// Removes an attribute of either kind, built in or a string.
    pub fn remove_attribute(self, name: &str) {
        match attribute_kind(name) {
            0 => llvm!(LLVMRemoveStringAttributeAtIndex(
                self,
                OF_FUNCTION,
                name.as_ptr(),
                name.len() as u32
            )),
            kind => llvm!(LLVMRemoveEnumAttributeAtIndex(self, OF_FUNCTION, kind)),
        }
    }

    pub fn remove_personality(self) {
        llvm!(LLVMSetPersonalityFn(self, None));
    }
}

/// Instructions.
impl Value {
    /// The one after it in its block.
    pub fn next(self) -> Option<Value> {
        llvm!(LLVMGetNextInstruction(self))
    }

    pub fn previous(self) -> Option<Value> {
        llvm!(LLVMGetPreviousInstruction(self))
    }

    /// What it calls, if it is a call.
    pub fn callee(self) -> Option<Value> {
        (self.opcode() == Some(Opcode::Call)).then(|| llvm!(LLVMGetCalledValue(self)))
    }

    /// Whether it is an atomic load, store or update.
    pub fn is_atomic(self) -> bool {
        match self.opcode() {
            Some(Opcode::Load | Opcode::Store) => llvm!(LLVMGetOrdering(self)) != 0,
            opcode => opcode == Some(Opcode::Atomic),
        }
    }

    /// Lets LLVM treat a float operation's operands as real numbers. Unlike the flags that rule
    /// out NaN and infinity, these never make a result poison.
    pub fn allow_algebra(self) {
        const REASSOCIATE: u32 = 1 << 0;
        const RECIPROCAL: u32 = 1 << 4;
        const CONTRACT: u32 = 1 << 5;
        llvm!(LLVMSetFastMathFlags(self, REASSOCIATE | NO_SIGNED_ZEROS | RECIPROCAL | CONTRACT));
    }

    pub fn remove_call_attribute(self, name: &str) {
        let kind = attribute_kind(name);
        llvm!(LLVMRemoveCallSiteEnumAttribute(self, OF_FUNCTION, kind));
    }

    pub fn allocated_type(self) -> Type {
        llvm!(LLVMGetAllocatedType(self))
    }

    /// The base and the distance, if it adds a constant number of bytes to a pointer.
    pub fn as_byte_offset(self) -> Option<(Value, u64)> {
        let (Some(Opcode::Offset), &[base, offset]) = (self.opcode(), &self.operands()[..]) else {
            return None;
        };
        (self.indexed_type().kind() == TypeKind::Integer(8)).then_some((base, offset.as_integer()?))
    }

    pub fn erase(self) {
        llvm!(LLVMInstructionEraseFromParent(self));
    }
}

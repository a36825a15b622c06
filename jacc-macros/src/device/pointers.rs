//! Traces every address in a kernel to its root, so that no pointer crosses between host and device.
//!
//! No trait bound can keep host pointers out of captures and elements. So a kernel may dereference
//! only its views, its stack, its parameters and constants, and may store no address of its own
//! where the host will find it. The tracing ignores control flow, and so errs towards refusing.

use std::collections::{HashMap, HashSet};

use super::constants;
use super::llvm::{Opcode, Session, TypeKind, Value};

const MARKER: &str = "jacc_kernels::marker::";

/// What a pointer may point into.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Root {
    View {
        read_only: bool,
    },
    /// The kernel's parameters, or the capture of this name among them.
    Parameter(Option<String>),
    /// The thread's share of the loop's results.
    Results,
    Stack(Value),
    Global(Value),
    /// The host's memory, by way of what is described.
    Host(String),
}

type Roots = HashSet<Root>;

#[derive(Default)]
struct Tracer {
    roots: HashMap<Value, Roots>,
    /// The roots of all pointers that are ever stored in each stack slot.
    stack: HashMap<Value, Roots>,
}

/// Checks `thread`, marks its loads from arrays that it never writes, and narrows its atomic
/// operations to the device. Errors name the culprit.
pub fn check(session: &Session, thread: Value) -> Result<(), String> {
    let instructions = thread.instructions();
    let mut tracer = Tracer::default();
    tracer.roots.insert(thread.parameter(0), [Root::Parameter(None)].into());
    tracer.roots.insert(thread.parameter(1), [Root::Results].into());
    while instructions.iter().fold(false, |grew, &instruction| tracer.propagate(instruction) | grew)
    {
    }

    let (mut constant_loads, mut stores) = (Vec::new(), Vec::new());
    for instruction in instructions {
        let Traffic { source, target, stored } = tracer.traffic(instruction);
        let hosts = source
            .iter()
            .chain(&target)
            .filter_map(|root| if let Root::Host(via) = root { Some(via) } else { None });
        if let Some(via) = hosts.min() {
            return Err(format!(
                "it follows a pointer into the host's memory, from {via}. Index slices and `Vec`s in the loop itself, \
                 and copy out what other references point to before it"
            ));
        }
        let reaches_host =
            target.iter().any(|root| matches!(root, Root::View { .. } | Root::Results));
        if reaches_host && stored.iter().any(|root| !matches!(root, Root::Host(_))) {
            return Err("it stores a reference for use after the loop, and the GPU's addresses mean nothing on the host. \
                        Store an index or a value"
                .into());
        }
        if instruction.opcode() == Some(Opcode::Load)
            && source == [Root::View { read_only: true }].into()
        {
            session.mark_invariant(instruction);
            constant_loads.push(instruction);
        }
        stores.extend((instruction.opcode() == Some(Opcode::Store)).then_some(instruction));
        if instruction.is_atomic() && &source | &target == [Root::View { read_only: false }].into()
        {
            // No other device uses this memory while the kernel runs.
            session.narrow_to_device(instruction);
        } else if instruction.opcode() == Some(Opcode::Atomic) {
            // A GPU has none on its stack.
            return Err("it uses an atomic variable. Use a reduction".into());
        }
    }
    // An element that an inner loop updates can then stay in a register.
    session.mark_apart(&constant_loads, &stores);
    Ok(())
}

/// Replaces each call of a marker that tags a pointer by that pointer.
pub fn remove_markers(thread: Value) {
    for call in thread.instructions().into_iter().filter(|&call| marked_root(call).is_some()) {
        call.replace_with(call.operands()[0]);
        call.erase();
    }
}

/// Whether the function is a marker that tags a pointer.
pub fn is_marker(function: Value) -> bool {
    matches!(function.path().strip_prefix(MARKER), Some("view" | "read_only_view" | "capture"))
}

fn marked_root(call: Value) -> Option<Root> {
    let path = call.callee()?.path();
    Some(match (path.strip_prefix(MARKER)?, &call.operands()[..]) {
        ("view", _) => Root::View { read_only: false },
        ("read_only_view", _) => Root::View { read_only: true },
        ("capture", &[_, name, len, _]) => {
            Root::Parameter(len.as_integer().and_then(|len| constants::string(name, len)))
        }
        _ => return None,
    })
}

/// The memory that an instruction reads and writes, and the pointers that it may put there.
#[derive(Default)]
struct Traffic {
    source: Roots,
    target: Roots,
    stored: Roots,
}

impl Tracer {
    /// Returns whether anything new was learnt.
    fn propagate(&mut self, instruction: Value) -> bool {
        let extend = |known: &mut Roots, more: Roots| {
            let before = known.len();
            known.extend(more);
            known.len() > before
        };
        let (result, Traffic { target, stored, .. }) =
            (self.result(instruction), self.traffic(instruction));
        let mut grew =
            !result.is_empty() && extend(self.roots.entry(instruction).or_default(), result);
        for root in target {
            if let Root::Stack(slot) = root {
                grew |= extend(self.stack.entry(slot).or_default(), stored.clone());
            }
        }
        grew
    }

    fn traffic(&self, instruction: Value) -> Traffic {
        let operands = instruction.operands();
        let of = |position: usize| self.of(operands[position]);
        let callee = instruction.callee().map(Value::name).unwrap_or_default();
        match instruction.opcode() {
            Some(Opcode::Load) => Traffic { source: of(0), ..Traffic::default() },
            Some(Opcode::Store) => Traffic { target: of(1), stored: of(0), ..Traffic::default() },
            Some(Opcode::Atomic) => {
                Traffic { source: of(0), target: of(0), stored: of(operands.len() - 1) }
            }
            _ if callee.starts_with("llvm.memset") => {
                Traffic { target: of(0), ..Traffic::default() }
            }
            _ if callee.starts_with("llvm.memcpy") || callee.starts_with("llvm.memmove") => {
                Traffic { target: of(0), stored: self.contents(of(1)), source: of(1) }
            }
            _ if callee == "memcmp" || callee == "bcmp" => {
                Traffic { source: &of(0) | &of(1), ..Traffic::default() }
            }
            _ => Traffic::default(),
        }
    }

    /// The roots of an instruction's result. An integer has those of the pointer that it may be.
    fn result(&self, instruction: Value) -> Roots {
        if !matches!(
            instruction.ty().kind(),
            TypeKind::Pointer | TypeKind::Aggregate | TypeKind::Integer(64..)
        ) {
            return Roots::new();
        }
        let operands = instruction.operands();
        let of_all = |values: &[Value]| values.iter().flat_map(|&value| self.of(value)).collect();
        match instruction.opcode() {
            Some(Opcode::Alloca) => [Root::Stack(instruction)].into(),
            Some(Opcode::Load | Opcode::Atomic) => self.contents(self.of(operands[0])),
            Some(Opcode::Offset) => self.of(operands[0]),
            Some(Opcode::Select) => of_all(&operands[1..]),
            Some(Opcode::Forward) => of_all(&operands),
            Some(Opcode::IntToPointer) if operands[0].opcode() != Some(Opcode::Other) => {
                self.of(operands[0])
            }
            Some(Opcode::IntToPointer) => [Root::Host("an address that it computes".into())].into(),
            Some(Opcode::Call)
                if instruction
                    .callee()
                    .is_some_and(|callee| callee.name().starts_with("llvm.ptrmask")) =>
            {
                self.of(operands[0])
            }
            _ => marked_root(instruction).into_iter().collect(),
        }
    }

    fn of(&self, value: Value) -> Roots {
        if value.is_global() || value.is_function() {
            [Root::Global(value)].into()
        } else if value.is_constant() {
            value.operands().into_iter().flat_map(|operand| self.of(operand)).collect()
        } else {
            self.roots.get(&value).cloned().unwrap_or_default()
        }
    }

    /// The roots of the pointers that may be found in memory with these roots.
    fn contents(&self, roots: Roots) -> Roots {
        let within = |root| match root {
            Root::Stack(slot) => self.stack.get(&slot).cloned().unwrap_or_default(),
            Root::Global(global) => {
                global.contents().map(|contents| self.of(contents)).unwrap_or_default()
            }
            Root::Parameter(Some(name)) => [Root::Host(format!("`{name}`"))].into(),
            Root::Parameter(None) | Root::Results => {
                [Root::Host("a variable declared outside it".into())].into()
            }
            Root::View { .. } => [Root::Host("an element of an array".into())].into(),
            host @ Root::Host(_) => [host].into(),
        };
        roots.into_iter().flat_map(within).collect()
    }
}

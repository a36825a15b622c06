//! A small wrapper over LLVM's C interface.
//!
//! Handles are plain pointers into a [`Session`], and must not be used after it, or after what
//! they name has been erased. Functions and globals may not survive linking or optimisation: look
//! them up again by name.

/// Calls a function of the C interface.
macro_rules! llvm {
    ($function:ident($($argument:expr),*)) => {{
        let api = $crate::device::llvm::api::API.as_ref().expect("a session has loaded LLVM");
        // SAFETY: handles come from LLVM and are live, and each wrapper passes the kind of handle
        // that the function is documented to take.
        unsafe { (api.$function)($($argument),*) }
    }};
}

mod api;
mod instruction;
mod value;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_void};
use std::iter::successors;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use api::{API, Buffer, Builder, Context, Opaque, TargetMachine, Text};
pub use api::{Block, Module, Type, Value};
pub use value::{Linkage, Opcode, TypeKind};

/// What code is generated for.
struct Target {
    triple: &'static CStr,
    processor: &'static CStr,
    features: &'static CStr,
}

/// The driver assembles this for any later GPU too. PTX 7.1 is the first that can express every
/// constant that holds a pointer, and needs the driver of CUDA 11.1.
const GPU: Target =
    Target { triple: c"nvptx64-nvidia-cuda", processor: c"sm_70", features: c"+ptx71" };
/// The runtime checks for these features.
const HOST: Target =
    Target { triple: c"x86_64-unknown-linux-gnu", processor: c"x86-64", features: c"+avx2,+fma" };

thread_local! {
    static DIAGNOSTICS: RefCell<String> = const { RefCell::new(String::new()) };
}

/// An LLVM context, and a target.
pub struct Session {
    context: Context,
    triple: &'static CStr,
    machine: TargetMachine,
    builder: Builder,
    owner: Rc<Owner>,
}

/// Disposes of a context that sessions share.
struct Owner(Context);

fn c_string(text: &str) -> CString {
    CString::new(text).expect("no name has a NUL")
}

fn owned(text: Text) -> String {
    // SAFETY: LLVM's strings end in NUL.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

fn bytes(start: Text, len: usize) -> Vec<u8> {
    if len == 0 {
        return Vec::new();
    }
    // SAFETY: LLVM gave this start and this length.
    unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec()
}

fn buffer(contents: &[u8]) -> Buffer {
    llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(
        contents.as_ptr(),
        contents.len(),
        c"jacc".as_ptr()
    ))
}

/// Fails with `message` and the errors that LLVM has reported, if `failed` is not 0 or there are any.
fn check(failed: i32, message: Text) -> Result<(), String> {
    let diagnostics = DIAGNOSTICS.take();
    if failed == 0 && diagnostics.is_empty() {
        Ok(())
    } else {
        Err(format!("LLVM failed: {}{diagnostics}", owned(message)))
    }
}

/// Without a handler, LLVM would end the process on an error.
extern "C" fn note_diagnostic(diagnostic: Opaque, _: *mut c_void) {
    const ERROR: u32 = 0;
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == ERROR {
        DIAGNOSTICS
            .with_borrow_mut(|all| *all += &owned(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl Session {
    /// One for GPUs. Fails, with the reason, where rustc's LLVM is out of reach or lacks NVPTX.
    pub fn new() -> Result<Self, String> {
        API.as_ref()?;
        llvm!(LLVMInitializeNVPTXTargetInfo());
        llvm!(LLVMInitializeNVPTXTarget());
        llvm!(LLVMInitializeNVPTXTargetMC());
        llvm!(LLVMInitializeNVPTXAsmPrinter());
        let context = llvm!(LLVMContextCreate());
        llvm!(LLVMContextSetDiagnosticHandler(context, note_diagnostic, null_mut()));
        Session::with(&GPU, Rc::new(Owner(context)))
    }

    /// One for x86-64 that can work on this one's modules. rustc must be compiling for that too.
    pub fn for_host(&self) -> Result<Self, String> {
        Session::with(&HOST, self.owner.clone())
    }

    fn with(
        Target { triple, processor, features }: &Target,
        owner: Rc<Owner>,
    ) -> Result<Self, String> {
        const AGGRESSIVE: u32 = 3;
        const POSITION_INDEPENDENT: u32 = 2;
        let (mut target, mut message, context) = (None, null(), owner.0);
        llvm!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message));
        let target = target.ok_or_else(|| owned(message))?;
        let machine = llvm!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            processor.as_ptr(),
            features.as_ptr(),
            AGGRESSIVE,
            POSITION_INDEPENDENT,
            0
        ));
        let builder = llvm!(LLVMCreateBuilderInContext(context));
        Ok(Session { context, triple, machine, builder, owner })
    }

    /// Reads bitcode lazily: a function's body is parsed only if linking needs it.
    pub fn read(&self, bitcode: &[u8]) -> Result<Module, String> {
        let (mut module, bitcode) = (None, buffer(bitcode));
        check(llvm!(LLVMGetBitcodeModuleInContext2(self.context, bitcode, &mut module)), null())?;
        Ok(module.expect("reading succeeded"))
    }

    /// Parses LLVM's text form into a module for the target.
    pub fn parse(&self, text: &str) -> Result<Module, String> {
        let (mut module, mut message, text) = (None, null(), buffer(text.as_bytes()));
        check(llvm!(LLVMParseIRInContext(self.context, text, &mut module, &mut message)), message)?;
        let module = module.expect("parsing succeeded");
        self.retarget(module);
        Ok(module)
    }

    pub fn retarget(&self, module: Module) {
        let layout = llvm!(LLVMCreateTargetDataLayout(self.machine));
        llvm!(LLVMSetTarget(module, self.triple.as_ptr()));
        llvm!(LLVMSetModuleDataLayout(module, layout));
        llvm!(LLVMSetModuleInlineAsm2(module, c"".as_ptr(), 0));
    }

    /// Runs a pipeline written as for `opt -passes`.
    pub fn run(&self, module: Module, pipeline: &str) -> Result<(), String> {
        let (options, pipeline) = (llvm!(LLVMCreatePassBuilderOptions()), c_string(pipeline));
        llvm!(LLVMPassBuilderOptionsSetLoopVectorization(options, 0));
        llvm!(LLVMPassBuilderOptionsSetSLPVectorization(options, 0));
        let error = llvm!(LLVMRunPasses(module, pipeline.as_ptr(), self.machine, options));
        check(
            error.is_some().into(),
            error.map_or(null(), |error| llvm!(LLVMGetErrorMessage(error))),
        )
    }

    pub fn emit_assembly(&self, module: Module) -> Result<String, String> {
        const RETURN_STATUS: u32 = 2;
        const ASSEMBLY: u32 = 0;
        let (mut text, mut message) = (None, null());
        check(llvm!(LLVMVerifyModule(module, RETURN_STATUS, &mut message)), message)?;
        check(
            llvm!(LLVMTargetMachineEmitToMemoryBuffer(
                self.machine,
                module,
                ASSEMBLY,
                &mut message,
                &mut text
            )),
            message,
        )?;
        let text = text.expect("emitting succeeded");
        Ok(String::from_utf8_lossy(&bytes(
            llvm!(LLVMGetBufferStart(text)),
            llvm!(LLVMGetBufferSize(text)),
        ))
        .into_owned())
    }

    pub fn integer_type(&self, bits: u32) -> Type {
        llvm!(LLVMIntTypeInContext(self.context, bits))
    }

    pub fn word(&self, value: u64) -> Value {
        let ty = self.integer_type(64);
        llvm!(LLVMConstInt(ty, value, 0))
    }

    /// Makes instructions that go before `instruction`.
    pub fn before(&self, instruction: Value) -> Cursor<'_> {
        llvm!(LLVMPositionBuilderBefore(self.builder, instruction));
        Cursor(self)
    }

    /// Promises that nothing writes the loaded memory while the kernel runs.
    pub fn mark_invariant(&self, load: Value) {
        let (kind, empty) = (self.metadata_kind("invariant.load"), self.metadata(&[]));
        llvm!(LLVMSetMetadata(load, kind, empty));
    }

    pub fn is_invariant(&self, load: Value) -> bool {
        let kind = self.metadata_kind("invariant.load");
        llvm!(LLVMGetMetadata(load, kind)).is_some()
    }

    /// Promises that none of these stores writes what one of these loads reads.
    pub fn mark_apart(&self, loads: &[Value], stores: &[Value]) {
        let named = |name: &str, within: &[Value]| {
            let name = llvm!(LLVMMDStringInContext(self.context, name.as_ptr(), name.len() as u32));
            self.metadata(&[&[name], within].concat())
        };
        let scopes = self.metadata(&[named("jacc.unwritten", &[named("jacc", &[])])]);
        for (accesses, kind) in [(loads, "alias.scope"), (stores, "noalias")] {
            let kind = self.metadata_kind(kind);
            accesses.iter().for_each(|&access| llvm!(LLVMSetMetadata(access, kind, scopes)));
        }
    }

    fn metadata(&self, parts: &[Value]) -> Value {
        llvm!(LLVMMDNodeInContext(self.context, parts.as_ptr(), parts.len() as u32))
    }

    fn metadata_kind(&self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context, name.as_ptr(), name.len() as u32))
    }

    /// Makes an atomic instruction atomic among the threads of one GPU, and not the whole system's.
    pub fn narrow_to_device(&self, atomic: Value) {
        let name = "device";
        let scope = llvm!(LLVMGetSyncScopeID(self.context, name.as_ptr(), name.len()));
        llvm!(LLVMSetAtomicSyncScopeID(atomic, scope));
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        llvm!(LLVMContextDispose(self.0));
    }
}

pub struct Cursor<'a>(&'a Session);

impl Cursor<'_> {
    /// Calls the function `name`, declaring it if need be. A `result` of `None` is `void`.
    pub fn call(
        &self,
        module: Module,
        name: &str,
        result: Option<Type>,
        arguments: &[Value],
    ) -> Value {
        let result = result.unwrap_or_else(|| llvm!(LLVMVoidTypeInContext(self.0.context)));
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = llvm!(LLVMFunctionType(result, types.as_ptr(), types.len() as u32, 0));
        let function = module.declare(name, ty);
        llvm!(LLVMBuildCall2(
            self.0.builder,
            ty,
            function,
            arguments.as_ptr(),
            arguments.len() as u32,
            c"".as_ptr()
        ))
    }

    pub fn load(&self, ty: Type, address: Value) -> Value {
        llvm!(LLVMBuildLoad2(self.0.builder, ty, address, c"".as_ptr()))
    }

    /// A relaxed one, which gives the old value.
    pub fn atomic_float_add(&self, address: Value, operand: Value) -> Value {
        const FLOAT_ADD: u32 = 11;
        const MONOTONIC: u32 = 2;
        llvm!(LLVMBuildAtomicRMW(self.0.builder, FLOAT_ADD, address, operand, MONOTONIC, 0))
    }

    /// Converts an integer to 64 bits.
    pub fn to_word(&self, value: Value, signed: bool) -> Value {
        let word = self.0.integer_type(64);
        llvm!(LLVMBuildIntCast2(self.0.builder, value, word, signed.into(), c"".as_ptr()))
    }

    pub fn return_void(&self) {
        llvm!(LLVMBuildRetVoid(self.0.builder));
    }
}

impl Module {
    pub fn functions(self) -> Vec<Value> {
        successors(llvm!(LLVMGetFirstFunction(self)), |&function| {
            llvm!(LLVMGetNextFunction(function))
        })
        .collect()
    }

    pub fn globals(self) -> Vec<Value> {
        successors(llvm!(LLVMGetFirstGlobal(self)), |&global| llvm!(LLVMGetNextGlobal(global)))
            .collect()
    }

    pub fn aliases(self) -> Vec<Value> {
        successors(llvm!(LLVMGetFirstGlobalAlias(self)), |&alias| {
            llvm!(LLVMGetNextGlobalAlias(alias))
        })
        .collect()
    }

    /// The functions, globals and aliases.
    pub fn symbols(self) -> Vec<Value> {
        [self.functions(), self.globals(), self.aliases()].concat()
    }

    pub fn function(self, name: &str) -> Option<Value> {
        let name = c_string(name);
        llvm!(LLVMGetNamedFunction(self, name.as_ptr()))
    }

    /// The function `name`, declared with the type `ty` if there is none.
    pub fn declare(self, name: &str, ty: Type) -> Value {
        let c_name = c_string(name);
        self.function(name).unwrap_or_else(|| llvm!(LLVMAddFunction(self, c_name.as_ptr(), ty)))
    }

    /// Takes from `other` what is external in it, and what this module needs of the rest.
    pub fn absorb(self, other: Module) -> Result<(), String> {
        check(llvm!(LLVMLinkModules2(self, other)), null())
    }

    pub fn copy(self) -> Module {
        llvm!(LLVMCloneModule(self))
    }

    pub fn triple(self) -> String {
        owned(llvm!(LLVMGetTarget(self)))
    }

    pub fn dispose(self) {
        llvm!(LLVMDisposeModule(self));
    }

    pub fn strip_debug_info(self) {
        llvm!(LLVMStripModuleDebugInfo(self));
    }

    /// Whether memory is laid out as on a GPU: little-endian, with 64-bit pointers.
    pub fn has_gpu_layout(self) -> bool {
        let layout = owned(llvm!(LLVMGetDataLayoutStr(self)));
        layout.starts_with('e') && !layout.contains("-p:")
    }

    pub fn size_of(self, ty: Type) -> u64 {
        let layout = llvm!(LLVMGetModuleDataLayout(self));
        llvm!(LLVMABISizeOfType(layout, ty))
    }

    pub fn add_attribute(self, function: Value, name: &str) {
        let (context, kind) = (llvm!(LLVMGetModuleContext(self)), value::attribute_kind(name));
        let attribute = llvm!(LLVMCreateEnumAttribute(context, kind, 0));
        llvm!(LLVMAddAttributeAtIndex(function, value::OF_FUNCTION, attribute));
    }
}

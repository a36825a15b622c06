//! The functions of LLVM's C interface that the pass uses, looked up in the LLVM that rustc has loaded.

use std::ffi::{c_char, c_void};
use std::ptr::NonNull;
use std::sync::LazyLock;

macro_rules! handles {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(NonNull<c_void>);
    )*};
}

handles!(Attribute Block Buffer Builder Context Module Opaque Target TargetMachine Type Use Value);

pub type Text = *const c_char;
/// C's `int`, as a truth value.
pub type Bool = i32;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case, reason = "the names are LLVM's")]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        #[cfg(unix)]
        fn load() -> Result<Api, String> {
            let process = libloading::os::unix::Library::this();
            Ok(Api {$(
                // SAFETY: each signature is that in LLVM's headers.
                $name: *unsafe { process.get(stringify!($name)) }
                    .map_err(|_| concat!("this rustc's LLVM does not offer ", stringify!($name)))?,
            )*})
        }
    };
}

#[cfg(not(unix))]
fn load() -> Result<Api, String> {
    Err("rustc's LLVM cannot be reached on this platform".into())
}

pub static API: LazyLock<Result<Api, String>> = LazyLock::new(load);

functions! {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMGetTarget(Module) -> Text;
    LLVMGetTargetFromTriple(Text, *mut Option<Target>, *mut Text) -> Bool;
    LLVMCreateTargetMachine(Target, Text, Text, Text, u32, u32, u32) -> TargetMachine;
    LLVMCreateTargetDataLayout(TargetMachine) -> Opaque;
    LLVMTargetMachineEmitToMemoryBuffer(TargetMachine, Module, u32, *mut Text, *mut Option<Buffer>) -> Bool;
    LLVMABISizeOfType(Opaque, Type) -> u64;
    LLVMCreatePassBuilderOptions() -> Opaque;
    LLVMPassBuilderOptionsSetLoopVectorization(Opaque, Bool);
    LLVMPassBuilderOptionsSetSLPVectorization(Opaque, Bool);
    LLVMRunPasses(Module, Text, TargetMachine, Opaque) -> Option<Opaque>;
    LLVMGetErrorMessage(Opaque) -> Text;

    LLVMContextCreate() -> Context;
    LLVMContextDispose(Context);
    LLVMContextSetDiagnosticHandler(Context, extern "C" fn(Opaque, *mut c_void), *mut c_void);
    LLVMGetDiagInfoSeverity(Opaque) -> u32;
    LLVMGetDiagInfoDescription(Opaque) -> Text;
    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, Text) -> Buffer;
    LLVMGetBufferStart(Buffer) -> Text;
    LLVMGetBufferSize(Buffer) -> usize;
    LLVMGetBitcodeModuleInContext2(Context, Buffer, *mut Option<Module>) -> Bool;
    LLVMParseIRInContext(Context, Buffer, *mut Option<Module>, *mut Text) -> Bool;

    LLVMCloneModule(Module) -> Module;
    LLVMDisposeModule(Module);
    LLVMLinkModules2(Module, Module) -> Bool;
    LLVMVerifyModule(Module, u32, *mut Text) -> Bool;
    LLVMGetModuleContext(Module) -> Context;
    LLVMGetDataLayoutStr(Module) -> Text;
    LLVMGetModuleDataLayout(Module) -> Opaque;
    LLVMSetModuleDataLayout(Module, Opaque);
    LLVMSetTarget(Module, Text);
    LLVMSetModuleInlineAsm2(Module, Text, usize);
    LLVMStripModuleDebugInfo(Module) -> Bool;
    LLVMGetFirstFunction(Module) -> Option<Value>;
    LLVMGetNextFunction(Value) -> Option<Value>;
    LLVMGetFirstGlobal(Module) -> Option<Value>;
    LLVMGetNextGlobal(Value) -> Option<Value>;
    LLVMGetFirstGlobalAlias(Module) -> Option<Value>;
    LLVMGetNextGlobalAlias(Value) -> Option<Value>;
    LLVMGetNamedFunction(Module, Text) -> Option<Value>;
    LLVMAddFunction(Module, Text, Type) -> Value;

    LLVMTypeOf(Value) -> Type;
    LLVMGetTypeKind(Type) -> u32;
    LLVMGetIntTypeWidth(Type) -> u32;
    LLVMGetPointerAddressSpace(Type) -> u32;
    LLVMGetElementType(Type) -> Type;
    LLVMIntTypeInContext(Context, u32) -> Type;
    LLVMVoidTypeInContext(Context) -> Type;
    LLVMFunctionType(Type, *const Type, u32, Bool) -> Type;
    LLVMConstInt(Type, u64, Bool) -> Value;
    LLVMConstIntGetZExtValue(Value) -> u64;
    LLVMIsConstantString(Value) -> Bool;
    LLVMGetAsString(Value, *mut usize) -> Text;

    LLVMPrintValueToString(Value) -> Text;
    LLVMGetValueName2(Value, *mut usize) -> Text;
    LLVMSetValueName2(Value, *const u8, usize);
    LLVMIsAConstant(Value) -> Option<Value>;
    LLVMIsAConstantInt(Value) -> Option<Value>;
    LLVMIsAConstantExpr(Value) -> Option<Value>;
    LLVMIsAConstantDataArray(Value) -> Option<Value>;
    LLVMIsAFunction(Value) -> Option<Value>;
    LLVMIsAGlobalVariable(Value) -> Option<Value>;
    LLVMIsAInstruction(Value) -> Option<Value>;
    LLVMIsAInlineAsm(Value) -> Option<Value>;
    LLVMGetNumOperands(Value) -> i32;
    LLVMGetOperand(Value, u32) -> Option<Value>;
    LLVMGetFirstUse(Value) -> Option<Use>;
    LLVMGetNextUse(Use) -> Option<Use>;
    LLVMGetUser(Use) -> Value;
    LLVMReplaceAllUsesWith(Value, Value);

    LLVMIsDeclaration(Value) -> Bool;
    LLVMGetLinkage(Value) -> u32;
    LLVMSetLinkage(Value, u32);
    LLVMSetVisibility(Value, u32);
    LLVMSetSection(Value, Text);
    LLVMSetComdat(Value, Option<Opaque>);
    LLVMGlobalGetValueType(Value) -> Type;
    LLVMIsGlobalConstant(Value) -> Bool;
    LLVMGetInitializer(Value) -> Option<Value>;
    LLVMSetInitializer(Value, Option<Value>);
    LLVMDeleteGlobal(Value);
    LLVMDeleteFunction(Value);
    LLVMAliasGetAliasee(Value) -> Value;

    LLVMCountParams(Value) -> u32;
    LLVMGetParam(Value, u32) -> Value;
    LLVMSetPersonalityFn(Value, Option<Value>);
    LLVMGetEnumAttributeKindForName(*const u8, usize) -> u32;
    LLVMCreateEnumAttribute(Context, u32, u64) -> Attribute;
    LLVMAddAttributeAtIndex(Value, u32, Attribute);
    LLVMGetEnumAttributeAtIndex(Value, u32, u32) -> Option<Attribute>;
    LLVMRemoveEnumAttributeAtIndex(Value, u32, u32);
    LLVMRemoveStringAttributeAtIndex(Value, u32, *const u8, u32);
    LLVMRemoveCallSiteEnumAttribute(Value, u32, u32);
    LLVMGetFirstBasicBlock(Value) -> Option<Block>;
    LLVMGetNextBasicBlock(Block) -> Option<Block>;
    LLVMGetBasicBlockTerminator(Block) -> Option<Value>;
    LLVMGetNumSuccessors(Value) -> u32;
    LLVMGetSuccessor(Value, u32) -> Block;
    LLVMGetFirstInstruction(Block) -> Option<Value>;
    LLVMGetNextInstruction(Value) -> Option<Value>;
    LLVMGetPreviousInstruction(Value) -> Option<Value>;
    LLVMGetInstructionOpcode(Value) -> u32;
    LLVMGetConstOpcode(Value) -> u32;
    LLVMGetCondition(Value) -> Value;
    LLVMGetICmpPredicate(Value) -> u32;
    LLVMGetFCmpPredicate(Value) -> u32;
    LLVMCountIncoming(Value) -> u32;
    LLVMGetIncomingBlock(Value, u32) -> Block;
    LLVMGetAlignment(Value) -> u32;
    LLVMGetVolatile(Value) -> Bool;
    LLVMGetIsDisjoint(Value) -> Bool;
    LLVMCanValueUseFastMathFlags(Value) -> Bool;
    LLVMGetFastMathFlags(Value) -> u32;
    LLVMGetCalledValue(Value) -> Value;
    LLVMGetAllocatedType(Value) -> Type;
    LLVMGetGEPSourceElementType(Value) -> Type;
    LLVMInstructionEraseFromParent(Value);
    LLVMGetMDKindIDInContext(Context, *const u8, u32) -> u32;
    LLVMMDNodeInContext(Context, *const Value, u32) -> Value;
    LLVMMDStringInContext(Context, *const u8, u32) -> Value;
    LLVMGetMetadata(Value, u32) -> Option<Value>;
    LLVMSetFastMathFlags(Value, u32);
    LLVMGetOrdering(Value) -> u32;
    LLVMGetSyncScopeID(Context, *const u8, usize) -> u32;
    LLVMSetAtomicSyncScopeID(Value, u32);
    LLVMSetMetadata(Value, u32, Value);

    LLVMCreateBuilderInContext(Context) -> Builder;
    LLVMPositionBuilderBefore(Builder, Value);
    LLVMBuildCall2(Builder, Type, Value, *const Value, u32, Text) -> Value;
    LLVMBuildLoad2(Builder, Type, Value, Text) -> Value;
    LLVMBuildIntCast2(Builder, Value, Type, Bool, Text) -> Value;
    LLVMBuildAtomicRMW(Builder, u32, Value, Value, u32, Bool) -> Value;
    LLVMBuildRetVoid(Builder) -> Value;
}

//! Writes a form's entry, which walks one row of iterations. See `jacc_rt::Lockstep`.

use super::cost::Width;
use crate::device::kernel::Kernel;

/// That of the function that runs a kernel's iterations at this width.
pub fn function_name(kernel: &Kernel, Width { lanes, is_partial, .. }: Width) -> String {
    format!("jacc.lanes{lanes}{}.{:x}", if is_partial { ".partial" } else { "" }, kernel.key)
}

/// It runs iterations at `width` while they fill that, and the rest in fewer lanes. Those that the
/// lanes give up on run singly, and so does one on its own, of which `separate_reads` does not hold.
pub fn entry(kernel: &Kernel, symbol: &str, width: Width) -> String {
    let Kernel { parameter_size, parameter_align, result_size, .. } = kernel;
    let level = kernel.lockstep_level.expect("it has a lockstep form");
    let call = |width, results: &str, variable: &str, count: &str| {
        let mut point = ["%x0", "%x1", "%x2"];
        point[level] = variable;
        let (name, point) = (function_name(kernel, width), point.join(", i64 "));
        format!("call i1 @{name}(ptr %parameters, ptr {results}, i64 {point}, i64 {count})")
    };
    let (lanes, fewer) = (width.lanes, width.for_rest().lanes);
    // LLVM keeps a local copy of the results in registers.
    let room = result_size * lanes as u64;
    let whole = call(width, "%kept", "%first", "0");
    let partial = call(width.for_rest(), "%results", "%rest.first", "%some");
    let single = call(Width::SINGLE, "%own.results", "%own", "0");
    format!(
        r#"define hidden i64 @{symbol}(
               ptr noalias readonly align {parameter_align} dereferenceable({parameter_size}) %parameters,
               ptr noalias %results, i64 %x0, i64 %x1, i64 %x2, i64 %count) nounwind "probe-stack"="inline-asm" {{
           entry:
             %kept = alloca [{room} x i8], align 64
             br label %resume
           resume:
             %resumed = phi i64 [ 0, %entry ], [ %goal, %passed ]
             call void @llvm.memcpy(ptr %kept, ptr %results, i64 {room}, i1 false)
             br label %test
           test:
             %done = phi i64 [ %resumed, %resume ], [ %after, %whole ]
             %after = add i64 %done, {lanes}
             %fits = icmp sle i64 %after, %count
             br i1 %fits, label %whole, label %leave
           whole:
             %first = add i64 %x{level}, %done
             %whole.ran = {whole}
             br i1 %whole.ran, label %test, label %leave
           leave:
             call void @llvm.memcpy(ptr %results, ptr %kept, i64 {room}, i1 false)
             br i1 %fits, label %singly, label %rest
           rest:
             %rest.done = phi i64 [ %done, %leave ], [ %rest.after, %partial ]
             %left = sub i64 %count, %rest.done
             switch i64 %left, label %partial [ i64 0, label %end  i64 1, label %singly ]
           partial:
             %some = call i64 @llvm.smin(i64 %left, i64 {fewer})
             %rest.first = add i64 %x{level}, %rest.done
             %rest.after = add i64 %rest.done, %some
             %partial.ran = {partial}
             br i1 %partial.ran, label %rest, label %singly
           singly:
             %start = phi i64 [ %done, %leave ], [ %rest.done, %rest ], [ %rest.done, %partial ]
             %goal = phi i64 [ %after, %leave ], [ %count, %rest ], [ %rest.after, %partial ]
             br label %single
           single:
             %at = phi i64 [ %start, %singly ], [ %next, %passed ]
             %lane = sub i64 %at, %start
             %own = add i64 %x{level}, %at
             %own.results = getelementptr [{result_size} x i8], ptr %results, i64 %lane
             %single.ran = {single}
             br i1 %single.ran, label %passed, label %failed
           passed:
             %next = add i64 %at, 1
             %more = icmp slt i64 %next, %goal
             br i1 %more, label %single, label %resume
           failed:
             ret i64 %at
           end:
             ret i64 %count
           }}
        "#
    )
}

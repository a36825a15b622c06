//! Writes a form's entry, which walks one row of iterations. See `jacc_rt::Lockstep`.

use super::cost::Width;
use crate::device::kernel::Kernel;

/// That of the function that runs so many of a kernel's iterations.
pub fn function_name(kernel: &Kernel, lanes: usize) -> String {
    format!("jacc.lanes{lanes}.{:x}", kernel.key)
}

/// It takes the first of `widths` that fits in the rest of the row. If none does, or a lane of that
/// would panic, it runs those iterations singly.
pub fn entry(kernel: &Kernel, symbol: &str, widths: &[Width]) -> String {
    let Kernel { parameter_size, parameter_align, result_size, .. } = kernel;
    let level = kernel.lockstep_level.expect("it has a lockstep form");
    let call = |lanes: usize, results: &str, variable: &str| {
        let mut point = ["%x0", "%x1", "%x2"];
        point[level] = variable;
        let (name, point) = (function_name(kernel, lanes), point.join(", i64 "));
        format!("call i1 @{name}(ptr %parameters, ptr {results}, i64 {point})")
    };
    let attempt = |(number, &Width { lanes, .. }): (usize, &Width)| {
        format!(
            "try{number}:
               %after{number} = add i64 %done, {lanes}
               %fits{number} = icmp sle i64 %after{number}, %count
               br i1 %fits{number}, label %lanes{number}, label %try{}
             lanes{number}:
               store i64 %after{number}, ptr %goal
               %pass{number} = {}
               br i1 %pass{number}, label %next, label %singly\n",
            number + 1,
            call(lanes, "%results", "%first")
        )
    };
    let attempts: String = widths.iter().enumerate().map(attempt).collect();
    let (last, single) = (widths.len(), call(1, "%own.results", "%own"));
    format!(
        r#"define hidden i64 @{symbol}(
               ptr noalias readonly align {parameter_align} dereferenceable({parameter_size}) %parameters,
               ptr noalias %results, i64 %x0, i64 %x1, i64 %x2, i64 %count) nounwind "probe-stack"="inline-asm" {{
             %goal = alloca i64
             store i64 0, ptr %goal
             br label %next
           next:
             %done = load i64, ptr %goal
             %first = add i64 %x{level}, %done
             br label %try0
           {attempts}
           try{last}:
             store i64 %count, ptr %goal
             %is.over = icmp eq i64 %done, %count
             br i1 %is.over, label %end, label %singly
           singly:
             br label %single
           single:
             %lane = phi i64 [ 0, %singly ], [ %next.lane, %passed ]
             %at = add i64 %done, %lane
             %own = add i64 %first, %lane
             %own.results = getelementptr [{result_size} x i8], ptr %results, i64 %lane
             %passes = {single}
             br i1 %passes, label %passed, label %failed
           passed:
             %next.lane = add i64 %lane, 1
             %reached = add i64 %at, 1
             %wanted = load i64, ptr %goal
             %more = icmp slt i64 %reached, %wanted
             br i1 %more, label %single, label %next
           failed:
             ret i64 %at
           end:
             ret i64 %count
           }}
        "#
    )
}

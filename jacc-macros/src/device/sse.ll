; The SSE operations that LLVM has no portable form of. Crates such as glam use them on x86.

declare <4 x i32> @llvm.fptosi.sat.v4i32.v4f32(<4 x float>)
declare <4 x float> @llvm.fabs.v4f32(<4 x float>)
declare <4 x float> @llvm.rint.v4f32(<4 x float>)

; The second operand wins a tie, and whenever either is a NaN.
define linkonce_odr <4 x float> @jacc.x86.sse.min.ps(<4 x float> %a, <4 x float> %b) alwaysinline {
  %first = fcmp olt <4 x float> %a, %b
  %least = select <4 x i1> %first, <4 x float> %a, <4 x float> %b
  ret <4 x float> %least
}

define linkonce_odr <4 x float> @jacc.x86.sse.max.ps(<4 x float> %a, <4 x float> %b) alwaysinline {
  %first = fcmp ogt <4 x float> %a, %b
  %most = select <4 x i1> %first, <4 x float> %a, <4 x float> %b
  ret <4 x float> %most
}

; Predicates 0 to 3 are equal, less, less or equal, and unordered. Adding 4 negates one.
define linkonce_odr <4 x float> @jacc.x86.sse.cmp.ps(<4 x float> %a, <4 x float> %b, i8 %predicate) alwaysinline {
  %equal = fcmp oeq <4 x float> %a, %b
  %less = fcmp olt <4 x float> %a, %b
  %at.most = fcmp ole <4 x float> %a, %b
  %unordered = fcmp uno <4 x float> %a, %b
  %odd = trunc i8 %predicate to i1
  %twos = lshr i8 %predicate, 1
  %upper = trunc i8 %twos to i1
  %fours = lshr i8 %predicate, 2
  %negated = trunc i8 %fours to i1
  %of.lower = select i1 %odd, <4 x i1> %less, <4 x i1> %equal
  %of.upper = select i1 %odd, <4 x i1> %unordered, <4 x i1> %at.most
  %holds = select i1 %upper, <4 x i1> %of.upper, <4 x i1> %of.lower
  %fails = icmp eq <4 x i1> %holds, zeroinitializer
  %truth = select i1 %negated, <4 x i1> %fails, <4 x i1> %holds
  %mask = sext <4 x i1> %truth to <4 x i32>
  %result = bitcast <4 x i32> %mask to <4 x float>
  ret <4 x float> %result
}

; What does not fit, a NaN too, gives the least integer.
define linkonce_odr <4 x i32> @jacc.x86.sse2.cvttps2dq(<4 x float> %a) alwaysinline {
  %size = call <4 x float> @llvm.fabs.v4f32(<4 x float> %a)
  %fits = fcmp olt <4 x float> %size, splat (float 2147483648.0)
  %whole = call <4 x i32> @llvm.fptosi.sat.v4i32.v4f32(<4 x float> %a)
  %result = select <4 x i1> %fits, <4 x i32> %whole, <4 x i32> splat (i32 -2147483648)
  ret <4 x i32> %result
}

define linkonce_odr <4 x i32> @jacc.x86.sse2.cvtps2dq(<4 x float> %a) alwaysinline {
  %nearest = call <4 x float> @llvm.rint.v4f32(<4 x float> %a)
  %result = call <4 x i32> @jacc.x86.sse2.cvttps2dq(<4 x float> %nearest)
  ret <4 x i32> %result
}

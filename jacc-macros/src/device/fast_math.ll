; The GPU's approximate `f32` functions. All of them take subnormal numbers for zero.

declare float @llvm.nvvm.sin.approx.ftz.f(float)
declare float @llvm.nvvm.cos.approx.ftz.f(float)
declare float @llvm.nvvm.ex2.approx.ftz.f(float)
declare float @llvm.nvvm.lg2.approx.ftz.f(float)
declare float @llvm.nvvm.sqrt.approx.ftz.f(float)
declare float @llvm.nvvm.rsqrt.approx.ftz.f(float)
declare float @llvm.nvvm.div.approx.ftz.f(float, float)

define linkonce_odr float @jacc.fast.divide(float %x, float %y) alwaysinline {
  %quotient = call float @llvm.nvvm.div.approx.ftz.f(float %x, float %y)
  ret float %quotient
}

; x / sqrt(y)
define linkonce_odr float @jacc.fast.over_root(float %x, float %y) alwaysinline {
  %reciprocal = call float @llvm.nvvm.rsqrt.approx.ftz.f(float %y)
  %quotient = fmul contract float %x, %reciprocal
  ret float %quotient
}

define linkonce_odr float @jacc.fast.sqrtf(float %x) alwaysinline {
  %root = call float @llvm.nvvm.sqrt.approx.ftz.f(float %x)
  ret float %root
}

define linkonce_odr float @jacc.fast.sinf(float %x) alwaysinline {
  %sine = call float @llvm.nvvm.sin.approx.ftz.f(float %x)
  ret float %sine
}

define linkonce_odr float @jacc.fast.cosf(float %x) alwaysinline {
  %cosine = call float @llvm.nvvm.cos.approx.ftz.f(float %x)
  ret float %cosine
}

define linkonce_odr float @jacc.fast.tanf(float %x) alwaysinline {
  %sine = call float @jacc.fast.sinf(float %x)
  %cosine = call float @jacc.fast.cosf(float %x)
  %tangent = call float @jacc.fast.divide(float %sine, float %cosine)
  ret float %tangent
}

define linkonce_odr float @jacc.fast.exp2f(float %x) alwaysinline {
  %power = call float @llvm.nvvm.ex2.approx.ftz.f(float %x)
  ret float %power
}

define linkonce_odr float @jacc.fast.expf(float %x) alwaysinline {
  %exponent = fmul float %x, 0x3FF7154760000000 ; log2(e)
  %power = call float @jacc.fast.exp2f(float %exponent)
  ret float %power
}

define linkonce_odr float @jacc.fast.log2f(float %x) alwaysinline {
  %binary = call float @llvm.nvvm.lg2.approx.ftz.f(float %x)
  ret float %binary
}

define linkonce_odr float @jacc.fast.logf(float %x) alwaysinline {
  %binary = call float @jacc.fast.log2f(float %x)
  %natural = fmul contract float %binary, 0x3FE62E4300000000 ; ln(2)
  ret float %natural
}

define linkonce_odr float @jacc.fast.log10f(float %x) alwaysinline {
  %binary = call float @jacc.fast.log2f(float %x)
  %decimal = fmul contract float %binary, 0x3FD3441360000000 ; log10(2)
  ret float %decimal
}

define linkonce_odr float @jacc.fast.powf(float %x, float %y) alwaysinline {
  %binary = call float @jacc.fast.log2f(float %x)
  %exponent = fmul float %y, %binary
  %power = call float @jacc.fast.exp2f(float %exponent)
  ret float %power
}

; A thread's own argument goes to the vector form. One that all threads share stays as it is.

; CHECK: %common = call double @exp(double %rate)
; CHECK: insertelement <[[N:[0-9]]] x double> splat (double 5.000000e-01), double %own, i32 0
; CHECK: call <[[N]] x double> @_ZGV{{.}}N[[N]]v_exp(
define void @kernel(ptr %block) {
  %rate = load double, ptr %block
  %common = call double @exp(double %rate)
  %i = call i64 @ingot_range_index(i32 0)
  %own = sitofp i64 %i to double
  %grown = call double @exp(double %own)
  %product = fmul double %common, %grown
  store double %product, ptr %block
  ret void
}

declare i64 @ingot_range_index(i32)
declare double @exp(double)

; An exponential becomes arithmetic, and a sine stays glibc's.

; CHECK-LABEL: define void @vector
; CHECK-NOT: expf
; CHECK: call <8 x float> @llvm.fma
; CHECK-NOT: expf
; CHECK: call <8 x float> @_ZGVdN8v_sinf
; CHECK-NOT: expf
define void @vector(ptr %block, <8 x float> %x) {
  %power = call <8 x float> @_ZGVdN8v_expf(<8 x float> %x)
  %sine = call <8 x float> @_ZGVdN8v_sinf(<8 x float> %power)
  store <8 x float> %sine, ptr %block
  ret void
}

declare <8 x float> @_ZGVdN8v_expf(<8 x float>)
declare <8 x float> @_ZGVdN8v_sinf(<8 x float>)

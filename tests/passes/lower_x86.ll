; An intrinsic in the table becomes portable code. Another stays.

; CHECK: [[LESS:%[0-9]+]] = fcmp olt <4 x float> %a, %b
; CHECK-NEXT: [[LEAST:%[0-9]+]] = select <4 x i1> [[LESS]], <4 x float> %a, <4 x float> %b
; CHECK-NEXT: [[FIRST:%[0-9]+]] = extractelement <4 x float> [[LEAST]], i64 0
; CHECK-NEXT: insertelement <4 x float> %a, float [[FIRST]], i32 0
; CHECK-NEXT: call void @llvm.x86.sse.ldmxcsr
define <4 x float> @kernel(ptr %block, <4 x float> %a, <4 x float> %b) {
  %least = call <4 x float> @llvm.x86.sse.min.ss(<4 x float> %a, <4 x float> %b)
  call void @llvm.x86.sse.ldmxcsr(ptr %block)
  ret <4 x float> %least
}

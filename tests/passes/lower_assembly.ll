; Case CHECK
; Case FAST --fastmath

; CHECK: define
; CHECK-NEXT: call <4 x float> @llvm.fma.v4f32(<4 x float> %a, <4 x float> %b, <4 x float> %c)
; CHECK-NEXT: asm "", "=r"()
; CHECK-NEXT: asm "pause"
; FAST: call <4 x float> @llvm.arithmetic.fence.v4f32(<4 x float> %a)
define <4 x float> @kernel(ptr %block, <4 x float> %a, <4 x float> %b, <4 x float> %c) {
  call void asm sideeffect "# a comment", "~{memory}"()
  %same = call <4 x float> asm "", "=x,0"(<4 x float> %a)
  %sum = call <4 x float> asm "vfmadd231ps $1, $2, $0", "=x,x,x,0"(<4 x float> %same, <4 x float> %b, <4 x float> %c)
  %unset = call i32 asm "", "=r"()
  call void asm "pause", ""()
  ret <4 x float> %sum
}

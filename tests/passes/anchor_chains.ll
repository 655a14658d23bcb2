; Every eighth block of a chain gets an anchor.

; CHECK-NOT: fake.use
; CHECK: %sum8 = fadd
; CHECK-NEXT: @llvm.fake.use(float %sum8)
; CHECK-NOT: call
; CHECK: ret void
define void @kernel(ptr %block, float %x) {
  %sum0 = fadd float %x, %x
  br label %step1
step1:
  %sum1 = fadd float %sum0, %x
  br label %step2
step2:
  %sum2 = fadd float %sum1, %x
  br label %step3
step3:
  %sum3 = fadd float %sum2, %x
  br label %step4
step4:
  %sum4 = fadd float %sum3, %x
  br label %step5
step5:
  %sum5 = fadd float %sum4, %x
  br label %step6
step6:
  %sum6 = fadd float %sum5, %x
  br label %step7
step7:
  %sum7 = fadd float %sum6, %x
  br label %step8
step8:
  %sum8 = fadd float %sum7, %x
  br label %step9
step9:
  %sum9 = fadd float %sum8, %x
  store float %sum9, ptr %block
  ret void
}

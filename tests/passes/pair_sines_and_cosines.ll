; Only a sine and a cosine of the same angle become one call.

; CHECK: call void @sincosf(float %x, ptr [[SINE:%[0-9]+]], ptr [[COSINE:%[0-9]+]])
; CHECK-NEXT: [[S:%[0-9]+]] = load float, ptr [[SINE]]
; CHECK-NEXT: [[C:%[0-9]+]] = load float, ptr [[COSINE]]
; CHECK-NEXT: %other = call float @sinf(float %y)
; CHECK-NEXT: fsub float [[S]], [[C]]
define void @kernel(ptr %out, float %x, float %y) {
  %cosine = call float @cosf(float %x)
  %other = call float @sinf(float %y)
  %sine = call float @sinf(float %x)
  %difference = fsub float %sine, %cosine
  %sum = fadd float %difference, %other
  store float %sum, ptr %out
  ret void
}

declare float @sinf(float)
declare float @cosf(float)

; Case CHECK --entry=kernel
; Case REFUSED_RANGE --entry=kernel --rank=1
; Case REFUSED_ALL --entry=offends

@why = private constant [4 x i8] c"why\00"

; CHECK: define void @kernel(
; CHECK-NEXT: call float @sinf(
; CHECK-NEXT: call void @ingot_barrier()
; REFUSED_RANGE: parallel_for chooses its own groups
define void @kernel(ptr %block, float %x) {
  call void @ingot_require_constant(i64 3, ptr @why)
  %sine = call float @sinf(float %x)
  call void @ingot_barrier()
  ret void
}

; REFUSED_ALL: error: cannot compile kernel 'offends'
; REFUSED_ALL: it calls fopen, which exists only on the host
; REFUSED_ALL: it computes with __float128
; REFUSED_ALL: it has inline assembly
; REFUSED_ALL: it writes to an argument or capture
define void @offends(ptr %block, fp128 %x) {
  call void @fopen()
  %twice = fadd fp128 %x, %x
  call void asm "pause", ""()
  store i32 1, ptr %block
  ret void
}

declare void @ingot_require_constant(i64, ptr)
declare float @sinf(float)
declare void @ingot_barrier()
declare void @fopen()

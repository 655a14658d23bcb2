; The access and the failure each widen the index for themselves.

; CHECK: start:
; CHECK-NEXT: br i1
; CHECK: access:
; CHECK-NEXT: sext i32 %index to i64
; CHECK: failed:
; CHECK-NEXT: call i64 asm "cvt.s64.s32 $0, $1;", "=l,r"(i32 %index)
define void @kernel(ptr %array, i32 %index, i1 %fits) {
start:
  %wide = sext i32 %index to i64
  br i1 %fits, label %access, label %failed
access:
  %address = getelementptr i32, ptr %array, i64 %wide
  store i32 0, ptr %address
  ret void
failed:
  call void @cuda_write_failure(i64 %wide)
  ret void
}

declare void @cuda_write_failure(i64) cold

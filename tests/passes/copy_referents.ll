; A vector's pointers move into the block, and its size with them. A field that is written stays.
; Case CHECK --reference=0

; CHECK: getelementptr inbounds [8 x i8], ptr
; CHECK: %count = load i64, ptr %counter
; CHECK: copy of 24 bytes from 0 to 8
; CHECK-NEXT: size at 32
define ptr @kernel(ptr %block) !ingot.fields !0 {
  %object = load ptr, ptr %block
  %second = getelementptr i8, ptr %object, i64 8
  %end = load ptr, ptr %second
  %counter = getelementptr i8, ptr %object, i64 32
  %count = load i64, ptr %counter
  store i64 1, ptr %counter
  ret ptr %end
}

!0 = !{[4 x i64] [i64 8, i64 0, i64 8, i64 0]}

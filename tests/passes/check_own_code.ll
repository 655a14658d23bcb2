; The mark on one of the kernel's tables goes. That on a pointer from the block becomes a check.

; CHECK: c"it uses an object whose class is not embedded
; CHECK-NOT: call ptr @ingot_own_table
; CHECK: %known = load ptr, ptr @_ZTV1A
; CHECK: %table = load ptr, ptr %block
; CHECK: icmp ule i64 %{{.*}}, 24
; CHECK: call void @ingot_failure(
; CHECK: wants host code
; CHECK: perhaps code at 0
define void @kernel(ptr %block) !ingot.fields !0 {
  %mine = call ptr @ingot_own_table(ptr @_ZTV1A)
  %known = load ptr, ptr %mine
  %table = load ptr, ptr %block
  %own = call ptr @ingot_own_table(ptr %table)
  %entry = load ptr, ptr %own
  ret void
}

@_ZTV1A = constant [3 x ptr] zeroinitializer

declare ptr @ingot_own_table(ptr) memory(none)

; 8 bytes, with a pointer at 0.
!0 = !{[4 x i64] [i64 8, i64 0, i64 8, i64 0]}

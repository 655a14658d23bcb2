; Eight neighbours come from three words. The last is the second again if the first byte is aligned.
; The byte beyond a gap keeps its load.

; CHECK: [[SKEW:%[0-9]+]] = and i64 {{.*}}, 3
; CHECK-COUNT-2: load i32, {{.*}} align 4, !invariant.load
; CHECK: [[ALIGNED:%[0-9]+]] = icmp eq i64 [[SKEW]], 0
; CHECK: select i1 [[ALIGNED]], i64 4, i64 8
; CHECK: load i32, {{.*}} !invariant.load
; CHECK-NOT: load
; CHECK: %b9 = load i8
define void @kernel(ptr %block) {
  %text = load ptr, ptr %block
  %p0 = getelementptr i8, ptr %text, i64 0
  %b0 = load i8, ptr %p0, !invariant.load !0
  %p1 = getelementptr i8, ptr %text, i64 1
  %b1 = load i8, ptr %p1, !invariant.load !0
  %p2 = getelementptr i8, ptr %text, i64 2
  %b2 = load i8, ptr %p2, !invariant.load !0
  %p3 = getelementptr i8, ptr %text, i64 3
  %b3 = load i8, ptr %p3, !invariant.load !0
  %p4 = getelementptr i8, ptr %text, i64 4
  %b4 = load i8, ptr %p4, !invariant.load !0
  %p5 = getelementptr i8, ptr %text, i64 5
  %b5 = load i8, ptr %p5, !invariant.load !0
  %p6 = getelementptr i8, ptr %text, i64 6
  %b6 = load i8, ptr %p6, !invariant.load !0
  %p7 = getelementptr i8, ptr %text, i64 7
  %b7 = load i8, ptr %p7, !invariant.load !0
  %p9 = getelementptr i8, ptr %text, i64 9
  %b9 = load i8, ptr %p9, !invariant.load !0
  call void (...) @use(i8 %b0, i8 %b1, i8 %b2, i8 %b3, i8 %b4, i8 %b5, i8 %b6, i8 %b7, i8 %b9)
  ret void
}

declare void @use(...)
!0 = !{}

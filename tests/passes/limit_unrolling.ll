; With 100 instructions to spend, the inner loop may still be unrolled, but not the outer one.

; CHECK: label %inner, label %next, !llvm.loop [[INNER:![0-9]+]]
; CHECK: label %outer, label %end, !llvm.loop [[OUTER:![0-9]+]]
; CHECK: [[INNER]] = distinct !{[[INNER]], [[FULL:![0-9]+]]}
; CHECK: [[FULL]] = !{!"llvm.loop.unroll.full"}
; CHECK: [[OUTER]] = distinct !{[[OUTER]], [[KEPT:![0-9]+]]}
; CHECK: [[KEPT]] = !{!"llvm.loop.unroll.disable"}
define void @kernel(ptr %block) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %next ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  %value = call i32 @ingot_simd_shuffle(i32 -1, i32 %i, i32 %j, i32 0)
  store volatile i32 %value, ptr %block
  %j.next = add nuw nsw i32 %j, 1
  %more = icmp ult i32 %j, 3
  br i1 %more, label %inner, label %next, !llvm.loop !0
next:
  %i.next = add nuw nsw i32 %i, 1
  %again = icmp ult i32 %i, 15
  br i1 %again, label %outer, label %end, !llvm.loop !1
end:
  ret void
}

declare i32 @ingot_simd_shuffle(i32, i32, i32, i32)

!0 = distinct !{!0, !2}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.unroll.full"}

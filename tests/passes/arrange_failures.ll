; The first two checks get a failure each. The two that are kept for threads that may fail share one.

; CHECK: br i1 %a, label %second, label %[[OWN:failed[0-9]+]]
; CHECK: failed:
; CHECK-NEXT: call void @ingot_record_failure(i32 0, i64 2)
; CHECK: [[OWN]]:
; CHECK-NEXT: call void @ingot_record_failure(i32 0, i64 1)
; CHECK: [[SITE:%[0-9]+]] = phi i32
; CHECK-NEXT: [[INDEX:%[0-9]+]] = phi i64
; CHECK-NEXT: call void @ingot_record_failure(i32 [[SITE]], i64 [[INDEX]])
define void @kernel(ptr %block, i1 %a, i1 %b, i1 %c, i1 %d) {
first:
  br i1 %a, label %second, label %failed
second:
  br i1 %b, label %third, label %failed
third:
  br i1 %c, label %fourth, label %third_failed, !ingot.kept !0
fourth:
  br i1 %d, label %done, label %fourth_failed, !ingot.kept !0
done:
  ret void
failed:
  %index = phi i64 [ 1, %first ], [ 2, %second ]
  call void @ingot_record_failure(i32 0, i64 %index)
  ret void
third_failed:
  call void @ingot_record_failure(i32 1, i64 3)
  ret void
fourth_failed:
  call void @ingot_record_failure(i32 2, i64 4)
  ret void
}

declare void @ingot_record_failure(i32, i64) cold
!0 = !{}

; The checks of the side that the question guards are tested first. The other side keeps its own.

; CHECK: br i1 true, label %[[AHEAD:[a-z_0-9]+]], label %[[SLOW:[a-z_0-9]+]]
; CHECK: [[AHEAD]]:
; CHECK-NEXT: %fits = icmp ult i64 %i, %extent
; CHECK-NEXT: br i1 %fits, label %{{.*}}, label %[[SLOW]]
; CHECK: br i1 true, label %done, label %failed
; CHECK: br i1 %fits_too, label %done, label %failed
define void @kernel(ptr %block, i64 %i, i64 %extent) {
  %answer = call i1 @ingot_checks_will_pass()
  br i1 %answer, label %together, label %one_by_one
together:
  %fits = icmp ult i64 %i, %extent
  br i1 %fits, label %done, label %failed
one_by_one:
  %fits_too = icmp ult i64 %i, %extent
  br i1 %fits_too, label %done, label %failed
failed:
  call void @cuda_write_failure()
  ret void
done:
  ret void
}

declare i1 @ingot_checks_will_pass()
declare void @cuda_write_failure() cold

; An element that is read must be there. One whose address is only compared may be the end.

; CHECK: [[SIZE:%.*]] = sdiv exact i64 %{{.*}}, 4
; CHECK-NEXT: icmp uge i64 %i, [[SIZE]]
; CHECK: call void @ingot_fail_bounds(i64 %i, i64 [[SIZE]])
; CHECK: %element = call
; CHECK: icmp ugt i64 %n,
; CHECK: %end = call
define i1 @kernel(ptr %vector, i64 %i, i64 %n) {
  %element = call ptr @_ZNSt6vectorIfSaIfEEixEm(ptr dereferenceable(24) %vector, i64 %i)
  %value = load float, ptr %element
  %end = call ptr @_ZNSt6vectorIfSaIfEEixEm(ptr dereferenceable(24) %vector, i64 %n)
  %same = icmp eq ptr %end, null
  ret i1 %same
}

define ptr @_ZNSt6vectorIfSaIfEEixEm(ptr %this, i64 %index) {
  %start = load ptr, ptr %this
  %address = getelementptr float, ptr %start, i64 %index
  ret ptr %address
}

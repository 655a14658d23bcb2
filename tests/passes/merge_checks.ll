; Two checks that differ by a constant become one comparison. The load that nothing shows to be in
; bounds stays behind the check of the index before it. A thread that does not pass takes a copy,
; which stores before it fails.

; CHECK: [[ROOM:%[0-9]+]] = call i64 @llvm.usub.sat.i64(i64 %extent, i64 2)
; CHECK-NEXT: icmp ult i64 %i, [[ROOM]]
; CHECK: br i1 {{.*}}, label %[[COPY:[0-9]+]], !prof
; CHECK: %j = load i64
; CHECK: %third = icmp
; CHECK: br i1 %third, {{.*}} !prof
; CHECK: store i64 0
; CHECK: %k = load i64
; CHECK: [[COPY]]:
; CHECK-NEXT: br i1 %first, {{.*}} !ingot.kept
; CHECK: store i64 0
; CHECK: !ingot.kept
define void @kernel(ptr %block, i64 %i, i64 %extent) {
  %array = load ptr, ptr %block
  %first = icmp ult i64 %i, %extent
  br i1 %first, label %between, label %failed
between:
  store i64 0, ptr %block
  %far = add i64 %i, 2
  %second = icmp ult i64 %far, %extent
  br i1 %second, label %read, label %failed
read:
  %j = load i64, ptr %array, !invariant.load !0, !ingot.checked !0
  %third = icmp ult i64 %j, %extent
  br i1 %third, label %read_again, label %failed
read_again:
  %from = getelementptr i64, ptr %array, i64 1
  %k = load i64, ptr %from, !invariant.load !0
  store i64 %k, ptr %block
  ret void
failed:
  call void @ingot_failure_at(i32 0, i64 0, i64 0)
  unreachable
}

declare void @ingot_failure_at(i32, i64, i64) cold noreturn
!0 = !{}

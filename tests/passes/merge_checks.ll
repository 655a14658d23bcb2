; Both checks are tested at once. A thread that will fail takes a copy, with the checks in place.

; CHECK: %first = icmp
; CHECK-NEXT: %second = icmp
; CHECK: [[BOTH:%[0-9]+]] = select i1 %{{.*}}, i1 %second, i1 false
; CHECK-NEXT: br i1 [[BOTH]],
; CHECK: br i1 true, label %between
; CHECK: br i1 true, label %done
; CHECK: br i1 %first,
; CHECK: br i1 %second,
define void @kernel(ptr %array, i64 %i, i64 %j, i64 %extent) {
  %first = icmp ult i64 %i, %extent
  br i1 %first, label %between, label %failed
between:
  %value = load i32, ptr %array
  %second = icmp ult i64 %j, %extent
  br i1 %second, label %done, label %failed
done:
  ret void
failed:
  call void @ingot_record_failure(i32 0, i64 0, i64 0, i64 0, i64 0, i64 0)
  ret void
}

declare void @ingot_record_failure(i32, i64, i64, i64, i64, i64)

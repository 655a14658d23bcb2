; CHECK: [[RECORD:%.*]] = call ptr @ingot_failure_record()
; CHECK-NEXT: call void @cpu_write_failure(ptr [[RECORD]], i32 5, i64 %index, i64 9, i64 0, i64 0, i64 0)
; CHECK-NEXT: ret void
define void @kernel(ptr %block, i64 %index) {
  call void @ingot_record_failure(i32 5, i64 %index, i64 9, i64 0, i64 0, i64 0)
  ret void
}

declare void @ingot_record_failure(i32, i64, i64, i64, i64, i64)

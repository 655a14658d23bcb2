; CHECK-DAG: [[FLAG:@[0-9]+]] = internal constant i8 0
; CHECK-DAG: [[COUNTS:@[0-9]+]] = internal constant [{{[0-9]+}} x i64] [i64 2, i64 3, i64 5, {{.*}}, i64 -1]
; CHECK: call void @use(ptr [[FLAG]], ptr [[COUNTS]], ptr @other)
@__libc_single_threaded = external global i8
@ingot_bucket_counts = external constant [0 x i64]
@other = external global i8

define void @kernel(ptr %block) {
  call void @use(ptr @__libc_single_threaded, ptr @ingot_bucket_counts, ptr @other)
  ret void
}

declare void @use(ptr, ptr, ptr)

; A copy of many words stays whole, unless it fills a variable whose parts are used.

; CHECK-COUNT-2: store i32
; CHECK-NEXT: @llvm.memcpy{{.*}} %whole, {{.*}}i64 63
; CHECK-NEXT: @llvm.memcpy{{.*}} %whole, {{.*}}i64 63
; CHECK-COUNT-12: store i32
; CHECK-NOT: call
; CHECK: ret void
define void @kernel(ptr %to, ptr %from, i64 %i) {
  %whole = alloca [63 x i8]
  %parts = alloca [12 x i32]
  call void @llvm.memcpy(ptr align 4 %to, ptr align 4 %from, i64 8, i1 false)
  call void @llvm.memcpy(ptr %whole, ptr %from, i64 63, i1 false)
  call void @llvm.memcpy(ptr %to, ptr %whole, i64 63, i1 false)
  call void @llvm.memcpy(ptr align 4 %parts, ptr align 4 %from, i64 48, i1 false)
  %part = getelementptr i32, ptr %parts, i64 %i
  %value = load i32, ptr %part
  ret void
}

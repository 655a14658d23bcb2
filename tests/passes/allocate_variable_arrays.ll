; CHECK: %fixed = alloca [4 x i32]
; CHECK-NOT: alloca
; CHECK: [[MEMORY:%.+]] = {{.*}}call {{.*}}ptr @ingot_heap_allocate(i64 {{.*}}, i64 {{.*}}64)
; CHECK: call void @ingot_heap_chain(ptr [[MEMORY]],
; CHECK: call void @use(ptr %fixed, ptr [[MEMORY]])
; CHECK: call void @ingot_heap_unwind(ptr %{{.+}}, ptr %{{.+}})
; CHECK: call void @ingot_heap_unwind(ptr %{{.+}}, ptr null)
define void @kernel(ptr %block, i64 %n) {
  %fixed = alloca [4 x i32]
  %saved = call ptr @llvm.stacksave.p0()
  %varying = alloca i32, i64 %n, align 64
  call void @use(ptr %fixed, ptr %varying)
  call void @llvm.stackrestore.p0(ptr %saved)
  ret void
}

declare void @use(ptr, ptr)

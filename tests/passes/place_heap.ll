; Case CHECK --entry=kernel
; Case FREES --entry=only_frees

; CHECK: define void @kernel(ptr dereferenceable({{[0-9]+}}) %block)
; CHECK: call ptr @ingot_heap_allocate(
define void @kernel(ptr %block) {
  %memory = call ptr @ingot_heap_allocate(i64 8, i64 16)
  ret void
}

; FREES: define i1 @only_frees(
; FREES-NEXT: ret i1 false
define i1 @only_frees(ptr %block) {
  %freed = call i1 @ingot_heap_free(ptr %block)
  ret i1 %freed
}

declare ptr @ingot_heap_allocate(i64, i64)
declare i1 @ingot_heap_free(ptr)

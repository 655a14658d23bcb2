; Case CHECK --entry=kernel
; Case WAITS --entry=waits

; CHECK: define void @kernel(ptr dereferenceable({{[0-9]+}}) %block)
; CHECK: call void @ingot_enter_stack(
define void @kernel(ptr %block) {
  %stack = alloca [16384 x i8]
  call void @ingot_enter_stack(ptr %stack)
  call void @ingot_leave_stack(ptr %stack)
  ret void
}

; WAITS: %stack = alloca
; WAITS-NEXT: call void @ingot_yield()
; WAITS-NEXT: ret void
define void @waits(ptr %block) {
  %stack = alloca [16384 x i8]
  call void @ingot_enter_stack(ptr %stack)
  call void @ingot_yield()
  call void @ingot_leave_stack(ptr %stack)
  ret void
}

declare void @ingot_enter_stack(ptr)
declare void @ingot_leave_stack(ptr)
declare void @ingot_yield()

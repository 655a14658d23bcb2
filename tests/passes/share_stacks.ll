; CHECK-NOT: alloca
; CHECK: [[STACKS:%.+]] = getelementptr inbounds i8, ptr %block, i64 64
; CHECK-NEXT: [[STACK:%.+]] = call ptr @ingot_shared_stack(ptr [[STACKS]])
; CHECK-NEXT: call void @ingot_enter_stack(ptr [[STACKS]])
; CHECK-NEXT: store i32 1, ptr [[STACK]]
; CHECK-NEXT: call void @ingot_leave_stack(ptr [[STACKS]])
define void @kernel(ptr %block) {
  %stack = alloca [16384 x i8]
  call void @ingot_enter_stack(ptr %stack)
  store i32 1, ptr %stack
  call void @ingot_leave_stack(ptr %stack)
  ret void
}

declare void @ingot_enter_stack(ptr)
declare void @ingot_leave_stack(ptr)

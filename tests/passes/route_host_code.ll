; Case CHECK --host-code=_ZTV1A+16 --host-code=plain

; CHECK: [[TABLE:%.*]] = call ptr @ingot_host_code(i64 0)
; CHECK-NEXT: icmp eq ptr %table, [[TABLE]]
; CHECK: call void @second(ptr %object)
; CHECK: call ptr @ingot_own_table(ptr %table)
; CHECK: call void %method(ptr %object)
; CHECK: [[PLAIN:%.*]] = call ptr @ingot_host_code(i64 1)
; CHECK-NEXT: icmp eq ptr %function, [[PLAIN]]
; CHECK: call void @plain()
; CHECK: call void %function()
; CHECK-NOT: @first
define void @kernel(ptr %block, ptr %object, ptr %function) {
  %table = load ptr, ptr %object
  %own = call ptr @ingot_own_table(ptr %table)
  %entry = getelementptr ptr, ptr %own, i64 1
  %method = load ptr, ptr %entry
  call void %method(ptr %object)
  call void %function()
  ret void
}

@_ZTV1A = constant [4 x ptr] [ptr null, ptr null, ptr @first, ptr @second]

declare void @first(ptr)
declare void @second(ptr)
declare void @plain()
declare ptr @ingot_own_table(ptr)

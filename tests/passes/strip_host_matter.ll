@text = private constant [3 x i8] c"hi\00"

; CHECK: define void @kernel(ptr %block) #[[OWN:[0-9]+]]
; CHECK-NEXT: br label %device
; CHECK: device:
; CHECK-NEXT: call void (ptr, ...) @ingot_printf(ptr @{{.*}}, ptr @text)
; CHECK-NEXT: store i32 1, ptr %block
; CHECK-NEXT: ret void
; CHECK: attributes #[[OWN]] = { convergent nounwind }
define void @kernel(ptr noalias %block) noinline optnone "target-cpu"="znver4" {
  call void @ingot_retain(ptr %block)
  %thread = call i32 @__kmpc_global_thread_num(ptr null)
  %inside = call i1 @ingot_in_kernel()
  br i1 %inside, label %device, label %host
device:
  %count = call i32 @puts(ptr @text)
  %threads = call i32 @_ZN5Eigen9nbThreadsEv()
  store i32 %threads, ptr %block
  ret void
host:
  ret void
}

declare void @ingot_retain(ptr)
declare i1 @ingot_in_kernel()
declare i32 @puts(ptr)
declare i32 @__kmpc_global_thread_num(ptr)
declare i32 @_ZN5Eigen9nbThreadsEv()

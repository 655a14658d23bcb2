; A function of a constant becomes its value, and a power that a short loop builds becomes a queue.

; CHECK: store x86_fp80 0xK4000C000000000000000, ptr %block
; CHECK: loop:
; CHECK-DAG: [[LATER:%[0-9]+]] = phi double [ 4.900000e+01, %start ], [ 3.430000e+02, %loop ]
; CHECK-DAG: [[NEXT:%[0-9]+]] = phi double [ 7.000000e+00, %start ], [ [[LATER]], %loop ]
; CHECK-DAG: %power = phi double [ 1.000000e+00, %start ], [ [[NEXT]], %loop ]
define void @kernel(ptr %block) {
start:
  %three = call x86_fp80 @log2l(x86_fp80 0xK40028000000000000000)
  store x86_fp80 %three, ptr %block
  br label %loop
loop:
  %trip = phi i32 [ 0, %start ], [ %next, %loop ]
  %power = phi double [ 1.0, %start ], [ %higher, %loop ]
  store volatile double %power, ptr %block
  %wide = fpext double %power to x86_fp80
  %product = fmul x86_fp80 %wide, 0xK4001E000000000000000
  %higher = fptrunc x86_fp80 %product to double
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %end
end:
  ret void
}

declare x86_fp80 @log2l(x86_fp80)

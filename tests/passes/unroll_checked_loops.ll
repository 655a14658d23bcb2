; Case CHECK --entry=kernel
; Case RING --entry=ring
; Case SUM --entry=sum

; That the trips will be made is tested first, then the range of `column`, and then all the indices
; that it gives. A thread that passes none of the loops in front runs the loop as it was.

; CHECK: icmp slt i64
; CHECK: br i1 {{.*}} !prof
; CHECK: @llvm.usub.sat.i64(i64 %columns, i64 15)
; CHECK: br i1 {{.*}} !prof
; CHECK-COUNT-16: load i64, {{.*}} !ingot.checked
; CHECK: br i1 {{.*}} !prof
; CHECK: @llvm.usub.sat.i64(i64 %columns, i64 3)
; CHECK: br i1 %fits, label %read, label %failed, !ingot.kept
; CHECK: br i1 %fits_too, label %write, label %failed, !ingot.kept
define void @kernel(ptr %block, i64 %count, i64 %columns, i64 %extent) {
start:
  %column = load ptr, ptr %block
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %write ]
  %fits = icmp ult i64 %k, %columns
  br i1 %fits, label %read, label %failed
read:
  %from = getelementptr i64, ptr %column, i64 %k
  %index = load i64, ptr %from, !invariant.load !0, !ingot.checked !0
  %fits_too = icmp ult i64 %index, %extent
  br i1 %fits_too, label %write, label %failed
write:
  %to = getelementptr i32, ptr %block, i64 %index
  store i32 0, ptr %to
  %next = add i64 %k, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
failed:
  call void @ingot_failure_at(i32 0, i64 0, i64 0)
  unreachable
done:
  ret void
}

; An index that wraps round at 256 may do so between the 13th of 16 trips and the 14th.

; RING-LABEL: define void @ring
; RING: @llvm.usub.sat.i32(i32 %{{.*}}, i32 12)
; RING: @llvm.usub.sat.i32(i32 %{{.*}}, i32 2)
define void @ring(ptr %block, i32 %count, i31 %size) {
start:
  %extent = zext i31 %size to i64
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %write ]
  %ahead = add i32 %k, 3
  %byte = and i32 %ahead, 255
  %index = zext i32 %byte to i64
  %fits = icmp ult i64 %index, %extent
  br i1 %fits, label %write, label %failed
write:
  %to = getelementptr i32, ptr %block, i64 %index
  store i32 0, ptr %to
  %next = add i32 %k, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
failed:
  call void @ingot_failure_at(i32 0, i64 0, i64 0)
  unreachable
done:
  ret void
}

; The sum takes 32 registers, and so does each trip's load. That leaves room for two trips at a time.

; SUM-LABEL: define <32 x i32> @sum
; SUM-NOT: @llvm.usub.sat.i64(i64 %extent, i64 {{15|7|3}})
; SUM: @llvm.usub.sat.i64(i64 %extent, i64 1)
; SUM-NOT: @llvm.usub.sat
; SUM: ret <32 x i32>
define <32 x i32> @sum(ptr %block, i64 %count, i64 %extent) {
start:
  %array = load ptr, ptr %block
  br label %loop
loop:
  %k = phi i64 [ 0, %start ], [ %next, %read ]
  %total = phi <32 x i32> [ zeroinitializer, %start ], [ %greater, %read ]
  %fits = icmp ult i64 %k, %extent
  br i1 %fits, label %read, label %failed
read:
  %from = getelementptr <32 x i32>, ptr %array, i64 %k
  %term = load <32 x i32>, ptr %from
  %greater = add <32 x i32> %total, %term
  %next = add i64 %k, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
failed:
  call void @ingot_failure_at(i32 0, i64 0, i64 0)
  unreachable
done:
  ret <32 x i32> %greater
}

declare void @ingot_failure_at(i32, i64, i64) cold noreturn
!0 = !{}

; Case CHECK --entry=kernel
; Case ROW --entry=row

; The range of an index that may wrap is tested before the loop, which then counts it in 64 bits. The
; copy keeps the check, and is not unrolled.

; CHECK-LABEL: @kernel
; CHECK: br i1 %{{.*}}, label %{{.*}}, label %{{.*}}, !prof
; CHECK: {{^}}loop:
; CHECK-NOT: sext
; CHECK-NOT: br
; CHECK: store i32 0
; CHECK: label %loop
; CHECK: br i1 {{.*}} label %failed, !ingot.kept
; CHECK: llvm.loop.unroll.disable
define void @kernel(ptr %array, i32 %first, i32 %count, i32 %extent) {
start:
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %body ]
  %index = add i32 %first, %k
  %wide = sext i32 %index to i64
  %fits = icmp ult i32 %index, %extent
  br i1 %fits, label %body, label %failed
body:
  %address = getelementptr i32, ptr %array, i64 %wide
  store i32 0, ptr %address
  %next = add i32 %k, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
failed:
  call void @ingot_failure_at(i32 0, i64 %wide, i64 0)
  unreachable
done:
  ret void
}

; With an extent that fits an `int`, the check itself shows that the index does not wrap.

; ROW-LABEL: define void @row
; ROW: {{^}}loop:
; ROW-NOT: sext
; ROW: store i32
define void @row(ptr %block, i32 %first, i32 %count, i31 %size) {
start:
  %extent = zext i31 %size to i32
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %write ]
  %at = add i32 %first, %k
  %index = sext i32 %at to i64
  %fits = icmp ult i32 %at, %extent
  br i1 %fits, label %write, label %failed
write:
  %to = getelementptr i32, ptr %block, i64 %index
  store i32 %k, ptr %to
  %next = add i32 %k, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
failed:
  call void @ingot_failure_at(i32 0, i64 0, i64 %index)
  unreachable
done:
  ret void
}

declare void @ingot_failure_at(i32, i64, i64) cold noreturn

; Case CHECK --entry=kernel
; Case ROW --entry=row
; Case LAYERS --entry=layers

target triple = "nvptx64-nvidia-cuda"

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

; On a GPU, four indices with an unknown stride are still counted in 32 bits.

; LAYERS-LABEL: define void @layers
; LAYERS: br i1 %{{.*}}, !prof
; LAYERS: {{^}}loop:
; LAYERS-NOT: br i1
; LAYERS-COUNT-4: ext {{.*}}i32 %{{.*}} to i64
; LAYERS: br i1 {{.*}}label %loop
define void @layers(ptr %array, i32 %a, i32 %b, i32 %c, i32 %d, i32 %stride, i32 %count, i31 %size) {
start:
  %extent = zext i31 %size to i32
  br label %loop
loop:
  %k = phi i32 [ 0, %start ], [ %next, %write ]
  %layer = mul i32 %k, %stride
  %at.a = add i32 %a, %layer
  %fits.a = icmp ult i32 %at.a, %extent
  br i1 %fits.a, label %second, label %failed
second:
  %at.b = add i32 %b, %layer
  %fits.b = icmp ult i32 %at.b, %extent
  br i1 %fits.b, label %third, label %failed
third:
  %at.c = add i32 %c, %layer
  %fits.c = icmp ult i32 %at.c, %extent
  br i1 %fits.c, label %fourth, label %failed
fourth:
  %at.d = add i32 %d, %layer
  %fits.d = icmp ult i32 %at.d, %extent
  br i1 %fits.d, label %write, label %failed
write:
  %wide.a = sext i32 %at.a to i64
  %to.a = getelementptr i32, ptr %array, i64 %wide.a
  store i32 %k, ptr %to.a
  %wide.b = sext i32 %at.b to i64
  %to.b = getelementptr i32, ptr %array, i64 %wide.b
  store i32 %k, ptr %to.b
  %wide.c = sext i32 %at.c to i64
  %to.c = getelementptr i32, ptr %array, i64 %wide.c
  store i32 %k, ptr %to.c
  %wide.d = sext i32 %at.d to i64
  %to.d = getelementptr i32, ptr %array, i64 %wide.d
  store i32 %k, ptr %to.d
  %next = add i32 %k, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
failed:
  call void @ingot_failure_at(i32 0, i64 0, i64 0)
  unreachable
done:
  ret void
}

declare void @ingot_failure_at(i32, i64, i64) cold noreturn

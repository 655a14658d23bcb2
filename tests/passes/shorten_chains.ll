; What the loop carries is compared last.

; CHECK: %inner = call i32 @llvm.smax.i32(i32 %above, i32 %diagonal)
; CHECK-NEXT: %cell = call i32 @llvm.smax.i32(i32 %inner, i32 %left)
define void @kernel(ptr %block, ptr %row, i1 %more) {
entry:
  br label %loop
loop:
  %left = phi i32 [ 0, %entry ], [ %cell, %loop ]
  %diagonal = load i32, ptr %block
  %inner = call i32 @llvm.smax.i32(i32 %left, i32 %diagonal)
  %above = load i32, ptr %row
  %cell = call i32 @llvm.smax.i32(i32 %inner, i32 %above)
  store i32 %cell, ptr %row
  br i1 %more, label %loop, label %done
done:
  ret void
}

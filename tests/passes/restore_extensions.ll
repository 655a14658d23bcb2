; Only a sum whose low half is known to be 0 is taken apart.

; CHECK: [[I:%[0-9]+]] = trunc i64 %i to i32
; CHECK: [[ROW:%[0-9]+]] = shl i32 [[I]], 8
; CHECK: [[SUM:%[0-9]+]] = add i32 [[ROW]],
; CHECK: sext i32 [[SUM]] to i64
; CHECK: %carries = ashr i64 %odd, 32
define void @kernel(ptr %block, i64 %i, i64 %k) {
  %row = shl i64 %i, 40
  %column = shl i64 %k, 32
  %sum = add i64 %row, %column
  %index = ashr exact i64 %sum, 32
  store i64 %index, ptr %block
  %odd = add i64 %row, %k
  %carries = ashr i64 %odd, 32
  store i64 %carries, ptr %block
  ret void
}

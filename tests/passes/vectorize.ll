; Neighbouring addresses become one access. What all lanes share stays a scalar.
; Case CHECK --lanes=8

; CHECK: define void @ingot.vector(
; CHECK: load ptr, ptr %0
; CHECK: @llvm.masked.load.v8i32
; CHECK: mul <8 x i32>
; CHECK: @llvm.masked.store.v8i32
define void @kernel(ptr %block) {
  %array = load ptr, ptr %block
  %i = call i64 @ingot_range_index(i32 0)
  %own = getelementptr i32, ptr %array, i64 %i
  %index = load i32, ptr %own
  %distant = getelementptr i32, ptr %array, i32 %index
  %value = load i32, ptr %distant
  %square = mul i32 %value, %value
  store i32 %square, ptr %own
  ret void
}

declare i64 @ingot_range_index(i32)

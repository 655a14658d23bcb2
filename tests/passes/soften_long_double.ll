; Values, tables and signatures become integers, operations become calls, and padding is not stored.

; CHECK: @table = {{.*}} [1 x i128] [i128 302222231531620438900736]
; CHECK: define void @kernel(
; CHECK-NOT: x86_fp80
; CHECK: call i128 @squared(i128
; CHECK: store i64
; CHECK: store i16
; CHECK: define {{.*}} i128 @squared(i128 %x)
; CHECK-NEXT: call i128 @ingot.soft.fmul(i128 %x, i128 %x)
; CHECK: define {{.*}} @ingot.soft.fmul(
@table = constant [1 x x86_fp80] [x86_fp80 0xK3FFF8000000000000000]

define void @kernel(ptr %block, i64 %index) {
  %address = getelementptr x86_fp80, ptr @table, i64 %index
  %x = load x86_fp80, ptr %address
  %y = call x86_fp80 @squared(x86_fp80 %x)
  store x86_fp80 %y, ptr %block
  ret void
}

define x86_fp80 @squared(x86_fp80 %x) noinline {
  %square = fmul x86_fp80 %x, %x
  ret x86_fp80 %square
}

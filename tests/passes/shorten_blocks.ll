; In pieces of three instructions, of which the first has all the variables.

; CHECK: %d = alloca
; CHECK-NEXT: br label
; CHECK: store i8 1
; CHECK-NEXT: store i8 2
; CHECK-NEXT: store i8 3
; CHECK-NEXT: br label
; CHECK: store i8 4
define void @kernel(ptr %block) {
  %a = alloca i8
  %b = alloca i8
  %c = alloca i8
  %d = alloca i8
  store i8 1, ptr %a
  store i8 2, ptr %b
  store i8 3, ptr %c
  store i8 4, ptr %d
  ret void
}

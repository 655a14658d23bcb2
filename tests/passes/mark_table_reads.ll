; A virtual call and the offset of a virtual base are marked. A call through a table of the user's,
; which is not given the object that it came from, is not.

; CHECK: %table = load ptr, ptr %object
; CHECK-NEXT: call ptr @ingot_own_table(ptr %table)
; CHECK: %again = load ptr, ptr %object
; CHECK-NEXT: call ptr @ingot_own_table(ptr %again)
; CHECK: %list = load ptr, ptr %block
; CHECK-NEXT: getelementptr ptr, ptr %list
define void @kernel(ptr %block, ptr %object) {
  %table = load ptr, ptr %object
  %entry = getelementptr ptr, ptr %table, i64 2
  %method = load ptr, ptr %entry
  call void %method(ptr %object)

  %again = load ptr, ptr %object
  %place = getelementptr i8, ptr %again, i64 -24
  %offset = load i64, ptr %place
  %base = getelementptr i8, ptr %object, i64 %offset

  %list = load ptr, ptr %block
  %element = getelementptr ptr, ptr %list, i64 2
  %function = load ptr, ptr %element
  call void %function(ptr %base)
  ret void
}

; A subscript must stay inside a borrowed object, and a vector's own pointers must stay as they are.
; Case CHECKED --entry=subscript --reference=0
; Case REFUSED --entry=clear --reference=0

; CHECKED: icmp uge i64 {{%[0-9]+}}, 49
; CHECKED: call void @ingot_failure
define double @subscript(ptr %block) !ingot.fields !0 {
  %object = load ptr, ptr %block
  %index = call i64 @ingot_range_index(i32 0)
  %array = getelementptr i8, ptr %object, i64 24
  %place = getelementptr double, ptr %array, i64 %index
  %value = load double, ptr %place
  ret double %value
}

; REFUSED: resizes or replaces 'object.values'
define void @clear(ptr %block) !ingot.fields !0 {
  %object = load ptr, ptr %block
  %begin = load ptr, ptr %object
  %end = getelementptr i8, ptr %object, i64 8
  store ptr %begin, ptr %end
  ret void
}

declare i64 @ingot_range_index(i32)

!0 = !{[4 x i64] [i64 8, i64 0, i64 8, i64 0]}

; The plan has what is read and written. Asking a vector's size borrows no element.
; Case WRITES --entry=writes --reference=0
; Case SIZE --entry=size --reference=0

; WRITES: borrows object: read
; WRITES-NEXT: borrows object.values: written in a race
define void @writes(ptr %block) !ingot.fields !0 {
  %object = load ptr, ptr %block
  %begin = load ptr, ptr %object
  %old = load double, ptr %begin
  %new = fadd double %old, 1.0
  store double %new, ptr %begin
  ret void
}

; SIZE: borrows object: read
; SIZE-NOT: values
define i1 @size(ptr %block) !ingot.fields !0 {
  %object = load ptr, ptr %block
  %begin = load ptr, ptr %object
  %second = getelementptr i8, ptr %object, i64 8
  %end = load ptr, ptr %second
  %empty = icmp eq ptr %begin, %end
  ret i1 %empty
}

!0 = !{[4 x i64] [i64 8, i64 0, i64 8, i64 0]}

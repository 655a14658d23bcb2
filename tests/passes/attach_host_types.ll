; Only a block with a reference or a container may borrow.
; Case BORROWS --reference=0
; Case KEPT

; BORROWS: define void @kernel({{.*}} !ingot.borrows
; KEPT-NOT: !ingot.borrows
define void @kernel(ptr %block) {
  ret void
}

; A word of bit-fields at 0 and a union at 4. The union waits until the word's used bits are pinned.
; Case FIRST
; Case SECOND --pin=0=01020304

; FIRST: wants bits 0xf0 of the byte at 0
; FIRST-NEXT: wants bits 0x1 of the byte at 1
; FIRST-NOT: wants
; SECOND-NOT: at 0
; SECOND: wants bits 0xff of the byte at 4
; SECOND-NOT: wants
define void @kernel(ptr %block) !ingot.fields !0 {
  %word = load i32, ptr %block
  %shifted = lshr i32 %word, 4
  %field = and i32 %shifted, 31
  %at4 = getelementptr i8, ptr %block, i64 4
  %member = load i8, ptr %at4
  call void @use(i32 %field, i8 %member)
  ret void
}

declare void @use(i32, i8)

!0 = !{[7 x i64] [i64 8, i64 0, i64 4, i64 7, i64 4, i64 4, i64 8]}

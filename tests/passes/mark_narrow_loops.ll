; A sum of bytes gets a width. A sum of reals must not, since LLVM would then reorder it.

; CHECK: label %bytes, label %between, !llvm.loop [[LOOP:![0-9]+]]
; CHECK: label %reals, label %done{{$}}
; CHECK: [[LOOP]] = distinct !{[[LOOP]], [[WIDTH:![0-9]+]], [[ONCE:![0-9]+]]}
; CHECK: [[WIDTH]] = !{!"llvm.loop.vectorize.width", i32 32}
; CHECK: [[ONCE]] = !{!"llvm.loop.interleave.count", i32 1}
define void @kernel(ptr %block, ptr %text, i64 %count) {
entry:
  br label %bytes
bytes:
  %i = phi i64 [ 0, %entry ], [ %i.next, %bytes ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %bytes ]
  %place = getelementptr i8, ptr %text, i64 %i
  %byte = load i8, ptr %place
  %word = zext i8 %byte to i32
  %sum.next = add i32 %sum, %word
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %count
  br i1 %more, label %bytes, label %between
between:
  store i32 %sum.next, ptr %block
  br label %reals
reals:
  %k = phi i64 [ 0, %between ], [ %k.next, %reals ]
  %total = phi float [ 0.0, %between ], [ %total.next, %reals ]
  %other = getelementptr i8, ptr %text, i64 %k
  %level = load i8, ptr %other
  %real = uitofp i8 %level to float
  %total.next = fadd float %total, %real
  %k.next = add i64 %k, 1
  %again = icmp ult i64 %k.next, %count
  br i1 %again, label %reals, label %done
done:
  store float %total.next, ptr %text
  ret void
}

; A bit of a std::vector<bool> is set atomically. Eigen copies a vector that has the same size.
; Case BIT --entry=_ZNSt14_Bit_referenceaSEb
; Case MOVE --entry=_ZN5Eigen12DenseStorageIdLin1ELin1ELi1ELi0EEaSEOS1_

; BIT: atomicrmw or ptr %word, i64 4 monotonic
; BIT-NOT: store
define void @_ZNSt14_Bit_referenceaSEb(ptr %word) {
  %old = load i64, ptr %word
  %new = or i64 %old, 4
  store i64 %new, ptr %word
  ret void
}

; MOVE: icmp eq i64
; MOVE: call void @llvm.memmove
; MOVE-NEXT: ret ptr %to
define ptr @_ZN5Eigen12DenseStorageIdLin1ELin1ELi1ELi0EEaSEOS1_(ptr %to, ptr %from) {
  %data = load ptr, ptr %from
  store ptr %data, ptr %to
  ret ptr %to
}

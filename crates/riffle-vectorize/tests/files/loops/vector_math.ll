; Riffle's own `exp` stands in only where `afn` allows it.
; riffle compile --remarks
; expect: in `loose`: vectorized loop
; expect: in `angles`: vectorized loop
; expect: exact:
; expect: bl expf
; reject: erff
; riffle check
; call: loose([0, -inf, inf, 1000, 0, -1000, 0, 0, nan], 9) -> void, %0 = [1, 0, inf, inf, 1, 0, 1, 1, nan]
define void @loose(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %x, i64 %i
  %old = load float, ptr %at
  %new = call afn float @llvm.exp.f32(float %old)
  store float %new, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @angles(ptr %x, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds float, ptr %x, i64 %i
  %old = load float, ptr %at
  %sine = call afn float @llvm.sin.f32(float %old)
  %new = call afn float @erff(float %sine)
  store float %new, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define float @exact(float %x) {
  %y = call nnan ninf reassoc float @llvm.exp.f32(float %x)
  %z = fadd float %y, %x
  ret float %z
}

declare float @erff(float) nounwind willreturn memory(none)

; Strict arithmetic is neither shared nor hoisted across a call, which may change the rounding mode.
; riffle compile
; expect: twice:
; expect: fdiv
; expect: fesetround
; expect: fdiv
; expect: in_a_loop:
; expect: fesetround
; expect: fdiv

declare i32 @fesetround(i32)

define double @twice(double %a, double %b) strictfp {
  %x = call double @llvm.experimental.constrained.fdiv(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call i32 @fesetround(i32 4194304) strictfp
  %y = call double @llvm.experimental.constrained.fdiv(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %both = call double @llvm.experimental.constrained.fsub(double %y, double %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %both
}

define void @in_a_loop(<2 x float> %a, <2 x float> %b, ptr %out) strictfp {
entry:
  br label %loop
loop:
  %mode = load volatile i32, ptr %out
  %failed = call i32 @fesetround(i32 %mode) strictfp
  %x = call <2 x float> @llvm.experimental.constrained.fdiv(<2 x float> %a, <2 x float> %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store volatile <2 x float> %x, ptr %out
  %goes_on = icmp eq i32 %failed, 0
  br i1 %goes_on, label %loop, label %done
done:
  ret void
}

; The output of llvmlite's IR builder.
; call: total([0.5, 2, 4], 3) -> 6.5
; riffle check

target triple = "unknown-unknown-unknown"
target datalayout = ""

define double @"total"(double* %".1", i64 %".2")
{
entry:
  br label %"loop"
loop:
  %".5" = phi  i64 [0, %"entry"], [%".10", %"loop"]
  %".6" = phi  double [             0x0, %"entry"], [%".9", %"loop"]
  %".7" = getelementptr double, double* %".1", i64 %".5"
  %".8" = load double, double* %".7"
  %".9" = fadd double %".6", %".8"
  %".10" = add i64 %".5", 1
  %".11" = icmp slt i64 %".10", %".2"
  br i1 %".11", label %"loop", label %"exit"
exit:
  ret double %".9"
}

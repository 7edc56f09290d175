; riffle llc
; error: operand 0 of this inline assembly is not a constant that fits its constraint `I`
; expect: refused-assembly.ll:6

define void @advance(i64 %step) {
  call void asm sideeffect "add x9, x9, $0", "I,~{x9}"(i64 %step)
  ret void
}

; riffle llc
; error: inline assembly must be empty
; expect: refused-assembly.ll:6

define void @pause() {
  call void asm sideeffect "yield", ""()
  ret void
}
